"""Who gets a browser, and when is one started, replaced and closed?"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Self

import structlog

from sitewarden.runtime.guard import Guard
from sitewarden_crawler.fetch import FetchError
from sitewarden_crawler.render.chromium import WATCH_SECONDS, Chromium, summary
from sitewarden_crawler.render.logins import Logins

IDLE_SECONDS = 300

log = structlog.get_logger()


class Browsers:
    """One Chromium at a time, in which so many pages are open at once."""

    def __init__(self, guard: Guard, *, pages_at_once: int, executable: str | None) -> None:
        self.guard = guard
        self.logins = Logins()
        self._executable = executable
        self._places = asyncio.Semaphore(pages_at_once)
        self._starting: asyncio.Future[Chromium | FetchError] | None = None
        self._keepers: set[asyncio.Task[None]] = set()
        self._closed = False
        self._pages = 0
        self._last_used = 0.0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._closed = True
        await asyncio.gather(*self._keepers)

    @asynccontextmanager
    async def place(self) -> AsyncIterator[Chromium]:
        """Room for one page. Raises FetchError if no browser starts."""
        async with self._places:
            self._pages += 1
            try:
                yield await self._running()
            finally:
                self._pages -= 1
                self._last_used = time.monotonic()

    async def _running(self) -> Chromium:
        if self._starting is None or (self._starting.done() and not _is_usable(self._starting.result())):
            self._starting = asyncio.get_running_loop().create_future()
            self._keepers.add(keeper := asyncio.create_task(self._keep(self._starting)))
            keeper.add_done_callback(self._keepers.discard)
        # Others wait for the same start, so a page that is cancelled must not end it.
        started = await asyncio.shield(self._starting)
        if isinstance(started, FetchError):
            raise FetchError(str(started), transient=started.transient)
        return started

    async def _keep(self, started: asyncio.Future[Chromium | FetchError]) -> None:
        """The whole life of one browser."""
        try:
            chromium = await Chromium.start(self._executable)
        except Exception as error:
            failure = FetchError(f"Playwright did not start: {summary(error)}")
            started.set_result(error if isinstance(error, FetchError) else failure)
            return
        try:
            started.set_result(chromium)
            while not self._closed and (self._pages or time.monotonic() - self._last_used < IDLE_SECONDS):
                await chromium.check()
                with suppress(TimeoutError):
                    await asyncio.wait_for(chromium.lost.wait(), WATCH_SECONDS)
                    log.warning("the browser was lost; the next page starts another")
                    break
        finally:
            await chromium.close()


def _is_usable(started: Chromium | FetchError) -> bool:
    return isinstance(started, Chromium) and not started.lost.is_set()
