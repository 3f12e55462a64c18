"""A web server on loopback, on a thread of its own, that remembers what it was asked."""

import asyncio
import ssl
import threading
import time
from dataclasses import dataclass

from aiohttp import web
from multidict import CIMultiDictProxy


@dataclass(frozen=True)
class Seen:
    path: str
    headers: CIMultiDictProxy
    body: bytes
    at: float
    client_port: int = 0
    """The same for requests that shared a connection."""


def html(text, *links, title="Harbour office", head=""):
    anchors = "".join(f'<li><a href="{link}">more</a></li>' for link in links)
    return (
        f"<!doctype html><html lang=en><head><title>{title}</title>{head}</head><body><main>"
        "<h1>Notices to mariners</h1><p>The harbour office publishes its notices on these pages.</p>"
        f"<p>Berths are given out in the order of arrival.</p><p>{text}</p></main><ul>{anchors}</ul></body></html>"
    )


def reply(status=200, body="", **headers):
    async def handler(request):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        content = body.encode() if isinstance(body, str) else body
        return web.Response(status=status, body=content, headers={"content-type": "text/html; charset=utf-8", **named})

    return handler


def redirect(location, status=302, **headers):
    return reply(status, location=location, **headers)


async def silent(request):
    await asyncio.sleep(600)


def raw(*parts, hang_up=True):
    """These very bytes, each part in a packet of its own."""

    async def handler(request):
        for part in parts:
            request.transport.write(part)
            await asyncio.sleep(0.002)
        if not hang_up:
            await silent(request)
        request.transport.close()
        return web.Response()

    return handler


def tls(authority, name="127.0.0.1"):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    return context


def in_turn(*answers):
    """Each answer once, and then the last for good."""
    left = list(answers)

    async def handler(request):
        return await _as_handler(left.pop(0) if len(left) > 1 else left[0])(request)

    return handler


def _as_handler(answer):
    return answer if callable(answer) else reply(body=answer)


class Site:
    def __init__(self, host="127.0.0.1", tls=None, folder=None):
        self.pages = {}
        """By path and query as requested: markup, bytes, or an aiohttp handler."""
        self.seen = []
        self.delay = 0
        self.most_at_once = 0
        self._at_once = 0
        self._folder = folder
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.port = self._call(self._start(host, tls))
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"

    def _call(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self, host, tls):
        server = web.Server(self._answer, handler_cancellation=True, max_field_size=100_000, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, host, 0, ssl_context=tls).start()
        return self._runner.addresses[0][1]

    async def _answer(self, request):
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            port, body = request.transport.get_extra_info("peername")[1], await request.content.read()
            self.seen.append(Seen(request.raw_path, request.headers, body, time.monotonic(), port))
            await asyncio.sleep(self.delay)
            if request.raw_path in self.pages:
                return await _as_handler(self.pages[request.raw_path])(request)
            file = self._folder and self._folder / request.path.lstrip("/")
            return web.FileResponse(file) if file and file.is_file() else web.Response(status=404)
        finally:
            self._at_once -= 1

    def url(self, path="/"):
        return self.origin + path

    def requests(self, path):
        return [seen for seen in self.seen if seen.path == path]

    @property
    def paths(self):
        return [seen.path for seen in self.seen if seen.path != "/robots.txt"]

    def close(self):
        if self._thread.is_alive():
            self._call(self._runner.cleanup())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
