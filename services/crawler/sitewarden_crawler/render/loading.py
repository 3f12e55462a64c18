"""How does a fetched document become the page that a visitor would see?"""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sitewarden.detect import Capture
from sitewarden.runtime.http import USER_AGENT
from sitewarden.runtime.proxy import GuardedProxy
from sitewarden.urls import origin_of
from sitewarden_crawler.courier import Courier, Elsewhere, Errand, Forbidden, Postponed
from sitewarden_crawler.fetch import FetchError
from sitewarden_crawler.lease import LeaseLost
from sitewarden_crawler.render.allowance import Allowance
from sitewarden_crawler.render.cache import Cache
from sitewarden_crawler.render.chromium import ANSWER_SECONDS, Chromium, summary
from sitewarden_crawler.render.logins import Gate, Login
from sitewarden_crawler.render.navigation import Navigation, NoPage
from sitewarden_crawler.render.pool import Browsers
from sitewarden_crawler.render.resources import Resources
from sitewarden_crawler.render.steps import Performance, shows
from sitewarden_crawler.render.tab import HEIGHT, WIDTH, Tab, script

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext

LONGEST_SECONDS = 300
MAX_HOSTS_NOTED = 3


class BrowserLost(Exception):
    """Through no known fault of this page."""


@dataclass(frozen=True, slots=True)
class Loaded:
    capture: Capture
    login: Login | None
    """What the next page should start with. None if this one was signed out."""
    screenshot: bytes | None = None
    notes: tuple[str, ...] = ()


class Loading:
    """One attempt. It starts from `login`, or with `performs` carries out the steps to make one."""

    def __init__(self, courier: Courier, errand: Errand, cache: Cache, login: Login | None, *, performs: bool) -> None:
        self._courier = courier
        self._errand = errand
        self._login = login
        self._performs = performs
        self._performance = Performance(errand.access.steps, errand.job.url)
        self._allowance = Allowance()
        self._resources = Resources(courier, errand, self._allowance, cache)

    async def run(self, browsers: Browsers, fetched: Sequence[Capture]) -> Loaded:
        """Raises what `Courier.get` does, or BrowserLost."""
        proxy = GuardedProxy(browsers.guard, self._errand.access.proxy, self._allowance)
        async with browsers.place() as chromium, proxy:
            try:
                async with asyncio.timeout(LONGEST_SECONDS), self._context(chromium, proxy) as context:
                    navigation = Navigation(self._courier, self._errand, fetched)
                    tab = Tab(await context.new_page(), navigation, self._resources, self._errand.job.timeout)
                    return await tab.run(self._work(tab, proxy), chromium.lost)
            except NoPage as other:
                return Loaded(self._performance.concealed(other.capture), self._login)
            except (Forbidden, Postponed, Elsewhere, LeaseLost):
                raise
            except Exception as error:
                await chromium.check()
                if chromium.lost.is_set():
                    raise BrowserLost from None
                raise self._performance.blame(_as_failure(error)) from None

    @asynccontextmanager
    async def _context(self, chromium: Chromium, proxy: GuardedProxy) -> AsyncIterator["BrowserContext"]:
        login, headers = self._login, self._errand.headers_for(self._errand.chain[-1])
        context = await chromium.browser.new_context(
            proxy={"server": f"http://{proxy.address}", "bypass": "<-loopback>"},
            user_agent=headers.get("User-Agent", USER_AGENT),
            viewport={"width": WIDTH, "height": HEIGHT},
            # The same on every crawler, or a page would change with the machine that renders it.
            locale="en-US",
            timezone_id="UTC",
            reduced_motion="reduce",
            service_workers="block",
            accept_downloads=False,
            storage_state=login.state if login else None,
        )
        try:
            await context.add_init_script(script("in_page.js"))
            if login and login.session_storage:
                await context.add_init_script(
                    f"if (location.origin === {json.dumps(login.origin)} && !sessionStorage.length)"
                    f" for (const item of {json.dumps(list(login.session_storage.items()))})"
                    " sessionStorage.setItem(...item)"
                )
            yield context
        finally:
            await chromium.expect(context.close())

    async def _work(self, tab: Tab, proxy: GuardedProxy) -> Loaded:
        await tab.load(proxy)
        gate = await self._performance.give(tab) if self._performs else None
        capture = self._performance.concealed(await tab.read(self._courier.max_body_bytes))
        login = None
        if self._performs or self._login:
            async with asyncio.timeout(tab.seconds + ANSWER_SECONDS):
                login = await (self._renewed(tab, self._login) if self._login else _made(tab, gate))
        screenshot = await tab.screenshot()
        missed = {refusal.host: refusal.reason for refusal in proxy.refusals if not refusal.transient}
        hosts = sorted((missed | self._resources.failures).items())
        notes = [f"a resource from {host} was not loaded: {reason}" for host, reason in hosts[:MAX_HOSTS_NOTED]]
        return Loaded(capture, login, screenshot, (*self._allowance.notes.values(), *tab.notes, *notes))

    async def _renewed(self, tab: Tab, login: Login) -> Login | None:
        if login.gate and await shows(tab, login.gate.selector):
            return None
        return login.renewed(await tab.page.context.storage_state())


async def _made(tab: Tab, gate: Gate | None) -> Login:
    state = await tab.page.context.storage_state(indexed_db=True)
    stored = await tab.page.evaluate("() => { try { return {...sessionStorage} } catch { return {} } }")
    return Login.within_limit(state, origin_of(tab.navigation.document.url), stored, gate)


def _as_failure(error: Exception) -> FetchError:
    if isinstance(error, FetchError):
        return error
    if isinstance(error, TimeoutError):
        return FetchError("timed out: the browser did not finish with it")
    return FetchError(f"the browser failed on it: {summary(error)}", transient=True)
