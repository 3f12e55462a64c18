"""What does a provider's HTTP reply say went wrong?

Only an error message is ever quoted, never a page or a document, so a channel is no way to read a server.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import aiohttp
from multidict import CIMultiDictProxy

from sitewarden.alerts.failure import MAX_QUOTED, Failure, quotable
from sitewarden.backoff import retry_after
from sitewarden.clock import utc_now

_WORTH_RETRYING = (408, 409, 425, 429)
_WORDS = ("error_description", "error_text", "description", "detail", "errors", "error", "message")
_XML_MESSAGE = re.compile(r"<Message>([^<]{1,2000})</Message>")
# Discord and Telegram say it in the body.
_WAIT = re.compile(rb'"retry_after"\s*:\s*(\d{1,9}(?:\.\d{1,9})?)')


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def json(self) -> object:
        with suppress(ValueError, RecursionError):
            return json.loads(self.body)
        return None

    def failure(self, secrets: Iterable[str]) -> Failure:
        if 300 <= self.status < 400:
            return Failure(f"HTTP {self.status}: redirects are not followed; give the channel the final URL", False)
        wait = retry_after(self.headers.get("Retry-After"), utc_now())
        if wait is None and (found := _WAIT.search(self.body)):
            wait = float(found[1])
        reason = f"HTTP {self.status}: {self.words(secrets)}".removesuffix(": ")
        return Failure(reason, self.status >= 500 or self.status in _WORTH_RETRYING, wait)

    def words(self, secrets: Iterable[str]) -> str:
        return quotable(self._message(), secrets)

    def _message(self) -> str:
        if isinstance(document := self.json, dict | list):
            return _message_in(document)
        text = self.body.decode(errors="replace").strip()
        if found := _XML_MESSAGE.search(text):
            return found[1]
        return text if not self.ok and len(text) <= MAX_QUOTED and "<" not in text and "\n" not in text else ""


def _message_in(value: object, depth: int = 0) -> str:
    if isinstance(value, str):
        return value[:2000] if depth else ""
    if isinstance(value, list) and value and depth < 4:
        return _message_in(value[0], depth + 1) if depth or isinstance(value[0], dict) else ""
    if isinstance(value, dict) and depth < 4:
        named = {name.lower(): inner for name, inner in value.items()}
        return next(filter(None, (_message_in(named.get(name), depth + 1) for name in _WORDS)), "")
    return ""


async def read_reply(response: aiohttp.ClientResponse, limit: int) -> Reply:
    """The status stands even if the body breaks off."""
    body = bytearray()
    with suppress(aiohttp.ClientError):
        while len(body) < limit and (chunk := await response.content.read(limit - len(body))):
            body += chunk
    return Reply(response.status, response.headers, bytes(body))
