"""How is one Chromium started so that it reaches nothing by itself, kept within its memory, and ended?"""

import asyncio
import os
import signal
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

import structlog

from sitewarden_crawler.fetch import FetchError
from sitewarden_crawler.render.allowance import UNANSWERED_HOST
from sitewarden_crawler.render.installation import find_browser, why_unavailable

if TYPE_CHECKING:
    from playwright.async_api import Browser, CDPSession, Playwright

T = TypeVar("T")

MAX_PROCESS_BYTES = 1024**3
START_SECONDS = 60
ANSWER_SECONDS = 10
WATCH_SECONDS = 0.5

_FLAGS = (
    # A context brings its own proxy, at 127.0.0.1. All else goes to one that has no address, and no name is looked up.
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # UDP cannot pass a proxy. The full browser and the headless shell spell this switch differently.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # The full browser asks Google about every form, by way of the page's own proxy.
    f"--autofill-server-url=http://{UNANSWERED_HOST}/",
    "--disable-gpu",
    "--block-new-web-contents",
    "--deny-permission-prompts",
    "--js-flags=--max-old-space-size=512",
)
# The rest of our environment holds the passwords of the stores.
_ENVIRONMENT = ("PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH", "FONTCONFIG_", "XDG_", "CHROME_")

log = structlog.get_logger()


class Chromium:
    def __init__(self, driver: "Playwright", browser: "Browser", session: "CDPSession") -> None:
        self._driver = driver
        self._session = session
        self._processes: dict[int, str] = {}
        self.browser = browser
        self.lost = asyncio.Event()
        browser.on("disconnected", lambda _: self.lost.set())

    @classmethod
    async def start(cls, executable: str | None) -> Self:
        """Raises FetchError."""
        if reason := why_unavailable(executable):
            raise FetchError(reason)
        from playwright.async_api import Error, async_playwright

        driver = await asyncio.wait_for(async_playwright().start(), START_SECONDS)
        try:
            browser = await _launch(driver, find_browser(executable))
            return cls(driver, browser, await browser.new_browser_cdp_session())
        except Error as error:
            await driver.stop()
            log.warning("the browser did not start", reason=error.message[:2000])
            raise FetchError(f"the browser did not start: {summary(error)}", transient=True) from None

    async def expect(self, call: Coroutine[None, None, T]) -> T | None:
        """For what a sound browser always does. If it fails or takes too long, the browser is lost."""
        answer, loss = asyncio.create_task(call), asyncio.create_task(self.lost.wait())
        try:
            await asyncio.wait((answer, loss), timeout=ANSWER_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        finally:
            answer.cancel()
            loss.cancel()
        if answer.done() and not answer.exception():
            return answer.result()
        self.lost.set()
        return None

    async def check(self) -> None:
        """Ends a process that has grown too large, and with it its page."""
        if not (listed := await self.expect(self._session.send("SystemInfo.getProcessInfo"))):
            return
        self._processes = {process["id"]: process["type"] for process in listed["processInfo"]}
        for pid, kind in self._processes.items():
            if _private_bytes(pid) > MAX_PROCESS_BYTES:
                log.warning("a browser process took too much memory", kind=kind)
                _kill(pid)

    async def close(self) -> None:
        self.lost.set()
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await self.browser.close()
        except TimeoutError:
            for pid in (pid for pid, kind in self._processes.items() if kind == "browser"):
                _kill(pid)
        except Exception as error:
            log.info("the browser was gone already", reason=summary(error))
        with suppress(Exception):
            await asyncio.wait_for(self._driver.stop(), ANSWER_SECONDS)


async def _launch(driver: "Playwright", executable: str | None) -> "Browser":
    from playwright.async_api import Error

    async def launch(*, sandbox: bool) -> "Browser":
        return await driver.chromium.launch(
            executable_path=executable,
            args=_FLAGS,
            ignore_default_args=["--disable-popup-blocking"],
            chromium_sandbox=sandbox,
            env={name: value for name, value in os.environ.items() if name.startswith(_ENVIRONMENT)},
            timeout=START_SECONDS * 1000,
            handle_sigint=False,
            handle_sigterm=False,
        )

    if os.geteuid() == 0:
        return await launch(sandbox=False)
    try:
        return await launch(sandbox=True)
    except Error as error:
        if "sandbox" not in error.message.lower():
            raise
        browser = await launch(sandbox=False)
    log.warning("Chromium runs without its sandbox, which cannot start here; allow unprivileged user namespaces")
    return browser


def summary(error: Exception) -> str:
    """Playwright's first line, without the name of its method. The lines below it quote what was typed."""
    line = str(error).partition("\n")[0]
    method, _, rest = line.partition(": ")
    return (rest if "." in method and " " not in method else line)[:200]


def _private_bytes(pid: int) -> int:
    """Zero where there is no /proc."""
    try:
        _, resident, shared, *_ = map(int, Path(f"/proc/{pid}/statm").read_text().split())
    except (OSError, ValueError):
        return 0
    return (resident - shared) * os.sysconf("SC_PAGE_SIZE")


def _kill(pid: int) -> None:
    with suppress(OSError):
        os.kill(pid, signal.SIGKILL)
