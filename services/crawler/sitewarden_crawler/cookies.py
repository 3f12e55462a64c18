"""Which cookies go with a redirect? Those set earlier in the same chain, and no others."""

from aiohttp import CookieJar
from yarl import URL

from sitewarden.detect import Capture
from sitewarden.headers import CONTROL

_SCOPING = ("domain", "path", "expires", "max-age", "secure")


class ChainCookies:
    """Keeping cookies any longer would make a page depend on the pages that happened to be fetched before it.

    The jar decides where a cookie goes. It would respell or refuse an odd one, so it is given a number in its place.
    """

    def __init__(self) -> None:
        self._jar: CookieJar | None = None
        self._pairs: dict[str, str] = {}

    def keep(self, reply: Capture) -> None:
        for header, text in reply.headers:
            if header == "set-cookie" and not CONTROL.search(text):
                if self._jar is None:
                    # "Unsafe" only means that hosts which are addresses get their cookies too.
                    self._jar = CookieJar(unsafe=True)
                pair, *attributes = map(str.strip, text.split(";"))
                scope = "; ".join(attribute for attribute in attributes if _name(attribute).lower() in _SCOPING)
                stand_in = f"c{_name(pair).encode().hex()}={len(self._pairs)}; {scope}"
                self._jar.update_cookies_from_headers([stand_in], URL(reply.url, encoded=True))
                self._pairs[str(len(self._pairs))] = pair

    def added_to(self, headers: dict[str, str], url: str) -> dict[str, str]:
        if self._jar is None or not (found := self._jar.filter_cookies(URL(url, encoded=True))):
            return headers
        own = [self._pairs[morsel.value] for morsel in found.values() if morsel.value in self._pairs]
        return headers | {"Cookie": overlaid(headers.get("Cookie", ""), own)}


def overlaid(given: str, own: list[str]) -> str:
    """A Cookie header, in which one that the site has set replaces the given one of that name."""
    names = set(map(_name, own))
    kept = [pair.strip() for pair in given.split(";") if _name(pair) not in names]
    return "; ".join(filter(None, kept + own))


def _name(pair: str) -> str:
    return pair.partition("=")[0].strip()
