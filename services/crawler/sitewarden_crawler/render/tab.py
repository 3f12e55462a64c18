"""How is one page loaded? In a browser context and behind a proxy of its own, with each request answered by us."""

import asyncio
import json
import time
from base64 import b64decode
from collections.abc import Coroutine
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TypeVar

from sitewarden.detect import Capture
from sitewarden.runtime.proxy import USER, GuardedProxy
from sitewarden_crawler.fetch import FetchError
from sitewarden_crawler.render.allowance import UNANSWERED_HOST
from sitewarden_crawler.render.chromium import ANSWER_SECONDS
from sitewarden_crawler.render.documents import as_built
from sitewarden_crawler.render.navigation import Navigation
from sitewarden_crawler.render.paused import Paused
from sitewarden_crawler.render.resources import Resources

if TYPE_CHECKING:
    from playwright.async_api import CDPSession, Page

T = TypeVar("T")

WIDTH, HEIGHT = 1280, 1024
MAX_SCREENSHOT_HEIGHT = 5000
MAX_SCREENSHOT_BYTES = 1_000_000
STILL_SECONDS = 0.3
# A clock or an animation never stops, so only for so long does a changing page count as unfinished.
RESTLESS_SECONDS = 3.0
WORKING_SECONDS = 20
POLL_SECONDS = 0.05

_WORLD = "sitewarden"


@cache
def script(name: str) -> str:
    return files(__package__).joinpath(name).read_text()


class Tab:
    def __init__(self, page: "Page", navigation: Navigation, resources: Resources, seconds: float) -> None:
        self.page = page
        self.navigation = navigation
        self.seconds = seconds
        self.notes: list[str] = []
        self._resources = resources
        self._tasks: set[asyncio.Task[Any]] = set()
        self._failure: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
        self._navigations = 0
        self._navigated_at = 0.0
        self._height = HEIGHT
        self._session: CDPSession

    async def run(self, work: Coroutine[None, None, T], lost: asyncio.Event) -> T:
        """The result of `work`, unless the tab fails or the browser is lost first. No request outlives this."""
        self._spawn(lost.wait()).add_done_callback(lambda _: self._fail(FetchError("the browser was lost")))
        working = self._spawn(work)
        try:
            await asyncio.wait((working, self._failure), return_when=asyncio.FIRST_COMPLETED)
            if self._failure.done():
                raise self._failure.result()
            result: T = working.result()
            return result
        finally:
            self._failure.cancel()
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._ended)
        if self._failure.done():
            task.cancel()
        return task

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        if not self._failure.done():
            self._failure.set_result(error)

    async def load(self, proxy: GuardedProxy) -> None:
        page = self.page
        page.on("crash", lambda _: self._fail(FetchError("it crashed its browser tab, most likely for lack of memory")))
        self._session = session = await page.context.new_cdp_session(page)
        self._frame: str = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        session.on("Fetch.requestPaused", lambda event: self._on_request(Paused(session, event)))
        session.on("Fetch.authRequired", lambda event: self._on_challenge(event, proxy.password))
        await session.send("Fetch.enable", {"handleAuthRequests": True})
        # Once the context knows the password it sends it unasked, also for sockets and frames that we are not shown.
        await page.evaluate(
            f"fetch('http://{UNANSWERED_HOST}/', {{mode: 'no-cors', credentials: 'include'}}).catch(e => 0)"
        )
        await session.send("Page.enable")
        await session.send(
            "Page.addScriptToEvaluateOnNewDocument", {"source": script("reader.js"), "worldName": _WORLD}
        )
        await session.send("Page.navigate", {"url": self.navigation.start})
        await self.settle()

    def _on_request(self, request: Paused) -> None:
        is_main = request.frame == self._frame
        if request.url == f"http://{UNANSWERED_HOST}/":
            self._spawn(request.release())
        elif is_main and request.kind == "Document":
            self._navigations += 1
            self._spawn(self._navigate(request))
        else:
            self._spawn(self._resources.serve(request, of_main_frame=is_main))

    async def _navigate(self, request: Paused) -> None:
        before = self.navigation.document
        try:
            reply = await self.navigation.reply_to(request)
            if self.navigation.document is not before:
                self._resources.forget_document()
            await request.answer(reply)
        finally:
            self._navigations -= 1
            self._navigated_at = time.monotonic()

    def _on_challenge(self, event: dict[str, Any], password: str) -> None:
        answer = {"response": "CancelAuth"}
        if event["authChallenge"].get("source") == "Proxy":
            answer = {"response": "ProvideCredentials", "username": USER, "password": password}
        reply = {"requestId": event["requestId"], "authChallengeResponse": answer}
        self._spawn(self._session.send("Fetch.continueWithAuth", reply))

    async def settle(self) -> None:
        """Until the page has loaded, asks for nothing more and has stopped changing, or its time is up."""
        began, state, ready_at = time.monotonic(), "loading", None
        while True:
            await asyncio.sleep(POLL_SECONDS)
            now = time.monotonic()
            if self._navigations:
                # The wait for the domain's turn is not the page's time.
                began, ready_at = now, None
                continue
            if progress := await self._progress():
                state = progress["state"]
                ready_at = (ready_at or now) if state == "complete" else None
                is_still = ready_at and (progress["still"] >= STILL_SECONDS or now - ready_at > RESTLESS_SECONDS)
                quiet = min(self._resources.idle_for, now - began, now - self._navigated_at)
                if is_still and quiet >= STILL_SECONDS and not self._navigations:
                    return
            # The website's timeout is for its servers. A long page on a busy machine needs time of its own.
            is_working = not progress or (state != "complete" and self._resources.idle_for > 0)
            if now - began > self.seconds + (WORKING_SECONDS if is_working else 0):
                break
        if not progress:
            raise FetchError(f"timed out: it kept the browser busy for {self.seconds + WORKING_SECONDS:g} s")
        awaited = ", ".join(self._resources.awaited[:3])
        if state == "loading":
            waiting = f", and waited for {awaited}" if awaited else ""
            raise FetchError(f"timed out: it was still loading after {now - began:.0f} s{waiting}", transient=True)
        if awaited:
            self.notes.append(f"it was read after {self.seconds:g} s, while it still waited for {awaited}")

    async def _progress(self) -> Any:
        """None while the tab is too busy to say, or between two documents."""
        from playwright.async_api import Error

        with suppress(TimeoutError, Error):
            return await asyncio.wait_for(self._ask("progress()"), 1)

    async def _ask(self, expression: str) -> Any:
        world = await self._session.send("Page.createIsolatedWorld", {"frameId": self._frame, "worldName": _WORLD})
        question = {"expression": expression, "contextId": world["executionContextId"], "returnByValue": True}
        answer = await self._session.send("Runtime.evaluate", question)
        return {} if "exceptionDetails" in answer else answer["result"].get("value")

    async def read(self, limit: int) -> Capture:
        async with asyncio.timeout(WORKING_SECONDS):
            found = await self._ask(f"read({limit}, {json.dumps(sorted(self._resources.scripts))})")
        if found is None or len(markup := found.get("html", "").encode()) > limit:
            raise FetchError(f"the rendered page is too large: over the limit of {limit:,} bytes")
        if not found:
            raise FetchError("the rendered page could not be read; it may be nested too deeply")
        if not found["url"].startswith(("http:", "https:")):
            raise FetchError(f"it leaves for a {found['url'].partition(':')[0][:30]}: URL, which is not http or https")
        self._height = found["height"]
        return as_built(self.navigation.document, markup)

    async def screenshot(self) -> bytes | None:
        """The top of the page, and less of it if that is too large."""
        from playwright.async_api import Error

        with suppress(TimeoutError, Error):
            for height, quality in ((min(max(self._height, HEIGHT), MAX_SCREENSHOT_HEIGHT), 60), (HEIGHT, 30)):
                clip = {"x": 0, "y": 0, "width": WIDTH, "height": height, "scale": 1}
                wanted = {"format": "jpeg", "quality": quality, "clip": clip, "captureBeyondViewport": height > HEIGHT}
                taken = await asyncio.wait_for(self._session.send("Page.captureScreenshot", wanted), ANSWER_SECONDS)
                if len(picture := b64decode(taken["data"])) <= MAX_SCREENSHOT_BYTES:
                    return picture
        self.notes.append("no screenshot could be taken")
        return None
