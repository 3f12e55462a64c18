"""How does a page get its scripts, data and pictures? By our own client, within its allowance."""

import asyncio
import time
from http import HTTPStatus

from sitewarden.detect import Capture
from sitewarden.urls import domain_of, host_of, resolve
from sitewarden_crawler.courier import Courier, Errand
from sitewarden_crawler.fetch import FetchError, Limits
from sitewarden_crawler.render.allowance import AT_ONCE, Allowance
from sitewarden_crawler.render.cache import Cache
from sitewarden_crawler.render.paused import Paused

MAX_SCRIPTS = 1000

# Nothing that is watched depends on these, and a monitor should not count as a visitor.
_UNWANTED = ("Media", "TextTrack", "Ping", "CSPViolationReport", "Prefetch", "Manifest")
_DECORATION = ("Image", "Font")
_CONTENT = ("Script", "XHR", "Fetch")


class Resources:
    def __init__(self, courier: Courier, errand: Errand, allowance: Allowance, cache: Cache) -> None:
        self._courier = courier
        self._errand = errand
        self._allowance = allowance
        self._cache = cache
        self._places = asyncio.Semaphore(AT_ONCE)
        self._under_way: dict[Paused, asyncio.Task[None]] = {}
        self._last_ended = time.monotonic()
        self.scripts: set[str] = set()
        """Those that the tab's current document has asked for."""
        self.failures: dict[str, str] = {}
        """The first reason for each host whose resources are missed."""

    @property
    def idle_for(self) -> float:
        return 0 if self._under_way else time.monotonic() - self._last_ended

    @property
    def awaited(self) -> list[str]:
        """The hosts that still owe scripts or data."""
        return sorted({host_of(request.url) for request in self._under_way if request.kind in _CONTENT})

    def forget_document(self) -> None:
        """What the last one still waits for is not the next one's to wait for."""
        self.scripts.clear()
        for task in self._under_way.values():
            task.cancel()

    async def serve(self, request: Paused, *, of_main_frame: bool) -> None:
        """Raises FetchError if the page is better tried again than read without this resource."""
        if request.kind == "Script" and of_main_frame and not request.is_redirect and len(self.scripts) < MAX_SCRIPTS:
            self.scripts.add(request.url)
        if request.kind == "EventSource":
            # It never ends, so it cannot be fetched and handed over.
            await request.release()
        elif (
            request.kind in _UNWANTED
            or request.url.endswith("/favicon.ico")
            or not resolve(request.url, "")
            or not self._allowance.admits(host_of(request.url), decoration=request.kind in _DECORATION)
        ):
            await request.answer(None)
        else:
            self._under_way[request] = asyncio.create_task(self._answer(request))
            try:
                await self._under_way[request]
            finally:
                del self._under_way[request]
                self._last_ended = time.monotonic()

    async def _answer(self, request: Paused) -> None:
        async with self._places:
            reply = await self._fetch(request)
        await request.answer(reply)

    async def _fetch(self, request: Paused) -> Capture | None:
        errand, upload, carries = self._errand, request.upload, self._allowance.carries
        if not carries(len(upload.body) if upload else 0):
            return None
        headers = request.headers(errand)
        if not upload and (kept := self._cache.get(request.url, headers)):
            # It counts all the same, or a page would depend on the pages before it.
            return kept if carries(len(kept.body)) else None
        limits = Limits(errand.job.timeout, self._courier.max_body_bytes, meter=carries)
        try:
            reply = await self._courier.aside(request.url, headers, limits, errand, upload)
        except FetchError as error:
            is_own, host = domain_of(request.url) == self._courier.domain, host_of(request.url)
            is_paused = error.reply is not None and error.reply.status == HTTPStatus.TOO_MANY_REQUESTS
            can_wait = error.transient and errand.failures < errand.job.retries
            if is_own and (is_paused or (can_wait and request.kind in _CONTENT)):
                reason = f"{error} (for a resource of the page, from {host})"
                raise FetchError(reason, transient=True, wait=error.wait) from None
            if carries(0) and (request.kind in _CONTENT or not error.transient):
                self.failures.setdefault(host, str(error))
            return error.reply
        if not upload:
            self._cache.offer(request.kind, headers, reply)
        return reply
