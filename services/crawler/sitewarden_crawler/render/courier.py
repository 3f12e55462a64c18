"""How is a page had as the browser builds it, signed in if its website has steps?"""

from collections.abc import Iterable
from dataclasses import replace
from http import HTTPStatus
from typing import TYPE_CHECKING

from sitewarden.crawldb.records import Reply
from sitewarden.detect import Capture
from sitewarden.steps import Wait
from sitewarden.urls import domain_of
from sitewarden_crawler.cookies import ChainCookies
from sitewarden_crawler.courier import Courier, Elsewhere, Errand, Forbidden
from sitewarden_crawler.fetch import FetchError
from sitewarden_crawler.render.cache import Cache
from sitewarden_crawler.render.documents import is_page
from sitewarden_crawler.render.loading import BrowserLost, Loaded, Loading
from sitewarden_crawler.render.logins import Login, Seat
from sitewarden_crawler.render.pool import Browsers

if TYPE_CHECKING:
    from playwright.async_api import StorageState

_SIGN_IN_FIRST = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


class _Trail(ChainCookies):
    """Starts with a login's cookies, and remembers the redirects."""

    def __init__(self, login: Login | None) -> None:
        super().__init__()
        self.redirects: list[Capture] = []
        for setting in _settings(login.state) if login else ():
            super().keep(setting)

    def keep(self, reply: Capture) -> None:
        self.redirects.append(reply)
        super().keep(reply)


def _settings(state: "StorageState") -> Iterable[Capture]:
    """Replies that would set the browser's cookies."""
    for cookie in state["cookies"]:
        host = cookie["domain"].removeprefix(".")
        line = f"{cookie['name']}={cookie['value']}; Path={cookie['path']}"
        line += f"; Domain={host}" if host != cookie["domain"] else ""
        line += "; Secure" if cookie["secure"] else ""
        yield Capture(f"https://{host}/", b"", (("set-cookie", line),))


class RenderingCourier:
    """Make one for each run and slice: the static files that it keeps are as old as it is."""

    def __init__(self, courier: Courier, browsers: Browsers) -> None:
        self._courier = courier
        self._browsers = browsers
        self._cache = Cache()

    async def get(self, errand: Errand, known: Reply | None = None) -> Capture:
        """As `Courier.get`, but never a 304, so `known` is not used."""
        steps, start = errand.access.steps, errand.job.url
        is_start = errand.chain[0] == start
        if all(isinstance(step, Wait) for step in steps) or domain_of(start) != self._courier.domain:
            loaded = await self._load(errand, performs=is_start and bool(steps))
        else:
            seat = self._browsers.logins.seat(errand.job)
            async with seat.turn:
                loaded = await (self._load(errand, performs=True) if is_start else self._load_signed_in(errand, seat))
                seat.login = loaded.login
        errand.extras.screenshot = loaded.screenshot
        errand.extras.notes += [note for note in dict.fromkeys(loaded.notes) if note not in errand.extras.notes]
        return loaded.capture

    async def _load_signed_in(self, errand: Errand, seat: Seat) -> Loaded:
        """A session may have ended since it was last used, so a page that shows signs of that gets a new one."""
        if login := seat.current:
            try:
                loaded = await self._load(errand, login)
            except FetchError as error:
                if not _asks_to_sign_in(error):
                    raise
            else:
                if loaded.login and not login.is_asked_for(loaded.capture):
                    return loaded
        seat.login = None
        seat.login = await self._sign_in(errand)
        return await self._load(errand, seat.login)

    async def _sign_in(self, errand: Errand) -> Login | None:
        try:
            return (await self._load(replace(errand, chain=(errand.job.url,), stays=None), performs=True)).login
        except Elsewhere:
            return None
        except Forbidden as error:
            raise FetchError(f"{error} (on the start page, for its steps)") from None
        except FetchError as error:
            reason = f"{error} (on the start page, for its steps)"
            raise FetchError(reason, transient=error.transient, wait=error.wait) from None

    async def _load(self, errand: Errand, login: Login | None = None, *, performs: bool = False) -> Loaded:
        """The document is fetched first, so that a page holds no place in the browser while it waits for its turn."""
        trail, refusal = _Trail(login), None
        try:
            reply = await self._courier.get(errand, cookies=trail)
        except FetchError as error:
            if not (performs and error.reply and _asks_to_sign_in(error) and is_page(error.reply)):
                raise
            redirects = (*errand.chain[:-1], *(redirect.url for redirect in trail.redirects))
            reply, refusal = replace(error.reply, redirects=redirects), error
        if not is_page(reply):
            return Loaded(reply, login)
        for _ in range(2):
            try:
                loading = Loading(self._courier, errand, self._cache, login, performs=performs)
                loaded = await loading.run(self._browsers, (*trail.redirects, reply))
            except BrowserLost:
                continue
            if refusal and loaded.capture.status in _SIGN_IN_FIRST:
                raise refusal
            return loaded
        raise FetchError("the browser crashed twice while it loaded this page", transient=True)


def _asks_to_sign_in(error: FetchError) -> bool:
    return error.reply is not None and error.reply.status in _SIGN_IN_FIRST
