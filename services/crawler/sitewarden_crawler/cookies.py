"""Which cookies go with a redirect? Those set earlier in the same chain, and no others."""

from contextlib import suppress
from http.cookies import CookieError, SimpleCookie

from aiohttp import CookieJar
from yarl import URL

from sitewarden.detect import Capture


class ChainCookies:
    """Keeping cookies any longer would make a page depend on the pages that happened to be fetched before it."""

    def __init__(self) -> None:
        self._jar: CookieJar | None = None

    def keep(self, reply: Capture) -> None:
        if cookies := [value for name, value in reply.headers if name == "set-cookie"]:
            if self._jar is None:
                # "Unsafe" only means that hosts which are addresses get their cookies too.
                self._jar = CookieJar(unsafe=True, quote_cookie=False)
            with suppress(CookieError):
                self._jar.update_cookies_from_headers(cookies, URL(reply.url, encoded=True))

    def added_to(self, headers: dict[str, str], url: str) -> dict[str, str]:
        cookies = SimpleCookie() if self._jar is None else self._jar.filter_cookies(URL(url, encoded=True))
        if not cookies:
            return headers
        pairs = [headers.get("Cookie", ""), *(f"{name}={morsel.coded_value}" for name, morsel in cookies.items())]
        return headers | {"Cookie": "; ".join(filter(None, pairs))}
