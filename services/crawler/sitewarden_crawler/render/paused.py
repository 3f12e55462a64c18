"""What does the browser ask for, and how is it answered?"""

from base64 import b64decode, b64encode
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sitewarden.detect import Capture
from sitewarden.headers import CONTROL, TOKEN
from sitewarden_crawler.cookies import overlaid
from sitewarden_crawler.courier import Errand
from sitewarden_crawler.fetch import Upload

if TYPE_CHECKING:
    from playwright.async_api import CDPSession

# They describe bytes on the wire, which the browser never sees.
WIRE_HEADERS = ("content-encoding", "content-length", "transfer-encoding")
_OURS = ("Accept-Encoding", "Connection", "Content-Length", "Host", "Proxy-Authorization")


class Paused:
    """A request that Chromium holds until we answer it. Unlike Playwright's routes, each redirect is one too."""

    def __init__(self, session: "CDPSession", event: dict[str, Any]) -> None:
        self._session = session
        self._id: str = event["requestId"]
        self._request: dict[str, Any] = event["request"]
        self.url: str = self._request["url"]
        self.kind: str = event["resourceType"]
        self.frame: str = event["frameId"]
        self.is_redirect = "redirectedRequestId" in event

    @property
    def upload(self) -> Upload | None:
        if self._request["method"] == "GET":
            return None
        parts = self._request.get("postDataEntries", ())
        return Upload(self._request["method"], b"".join(b64decode(part.get("bytes", "")) for part in parts))

    def headers(self, errand: Errand) -> dict[str, str]:
        """The browser's, and those of the website's that may go to this URL."""
        own = {name.title(): value for name, value in self._request["headers"].items() if name.title() not in _OURS}
        given = errand.headers_for(self.url)
        merged = own | given | {name: own[name] for name in ("Accept", "Authorization") if name in own}
        if "Cookie" in own and "Cookie" in given:
            merged["Cookie"] = overlaid(given["Cookie"], own["Cookie"].split("; "))
        return merged

    async def answer(self, reply: Capture | None) -> None:
        """None refuses it. A navigation that is refused leaves the page as it is."""
        if reply is None:
            await self._send("Fetch.failRequest", errorReason="Aborted")
            return
        headers = [
            {"name": name, "value": value}
            for name, value in reply.headers
            if name not in WIRE_HEADERS and TOKEN.fullmatch(name) and not CONTROL.search(value)
        ]
        status = {"responseCode": reply.status, "responsePhrase": "-"}
        await self._send("Fetch.fulfillRequest", **status, responseHeaders=headers, body=b64encode(reply.body).decode())

    async def release(self) -> None:
        """The browser makes it itself, through its proxy."""
        await self._send("Fetch.continueRequest")

    async def _send(self, method: str, **parameters: object) -> None:
        from playwright.async_api import Error

        # The page may have given the request up.
        with suppress(Error):
            await self._session.send(method, {"requestId": self._id, **parameters})
