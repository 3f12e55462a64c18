"""A server that speaks the chat completions API, and events to ask it about."""

import inspect
import json

from aiohttp import web

from sitewarden.ids import random_id
from sitewarden.messages import ChangeDetected
from tests.support.records import URL


def an_event(*changes, **fields):
    usual = {"event_id": random_id(), "customer_id": 1, "website_id": 1, "website_url": URL, "crawl_run_id": "run"}
    return ChangeDetected(**usual | {"final": True, "changes": changes} | fields)


def completion(content):
    return {"model": "tiny", "choices": [{"message": {"role": "assistant", "content": content}}]}


def verdict(severity="high", **fields):
    return completion(json.dumps({"type": "price", "severity": severity, "reason": "It is dearer."} | fields))


class ModelServer:
    """`answer` gets each request's JSON, and returns a response or the JSON of one."""

    def __init__(self):
        self.requests, self.headers = [], []
        self.answer = lambda request: verdict()
        self.app = web.Application()
        self.app.router.add_post("/v1/chat/completions", self._handle)

    async def _handle(self, request):
        body = await request.json()
        self.requests.append(body)
        self.headers.append(request.headers)
        reply = self.answer(body)
        reply = await reply if inspect.isawaitable(reply) else reply
        return reply if isinstance(reply, web.StreamResponse) else web.json_response(reply)
