"""Which part of a site's links is a session id under a name that we do not know?

A slot is a parameter, as `s=`, or the number of a path segment, as `/1`. It holds a session id if two fetches of a
page link to the same places and differ only there.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from sitewarden.page_keys import TOKEN, without_sessions
from sitewarden.urls import normalise, site_of

MAX_SLOTS = 10
_LINKS_LOOKED_AT = 200
_PLACES = 2
"""One link with a new id at each fetch may be a product of the day."""


def _tokens(url: str) -> Iterator[tuple[str, str]]:
    """Each slot that holds one, with its text."""
    address, _, query = normalise(url).partition("?")
    parts = [(f"/{number}", part) for number, part in enumerate(address.split("/")[3:], 1)]
    parts += [(f"{name}=", value) for name, _, value in (pair.partition("=") for pair in query.split("&"))]
    return ((slot, text) for slot, text in parts if len(slot) <= 100 and TOKEN.search(text))


@lru_cache(maxsize=4096)
def _has_token(url: str) -> bool:
    return TOKEN.search(url) is not None


def _with_tokens(links: Sequence[str], page: str) -> list[str]:
    site = site_of(page)
    return [url for url in links[:_LINKS_LOOKED_AT] if _has_token(url) and site_of(url) == site]


def suspects(links: Sequence[str], page: str) -> set[str]:
    """The slots in which several links carry one token, unless it is the page's own address that they repeat."""
    carried = Counter(token for url in _with_tokens(links, page) for token in _tokens(url))
    return {slot for (slot, text), count in carried.items() if count >= _PLACES and text not in page}


def is_session(slot: str, links: Sequence[str], again: Sequence[str], page: str) -> bool:
    first, second = ({normalise(url) for url in _with_tokens(each, page)} for each in (links, again))
    gone, come = ({without_sessions(url, [slot]) for url in urls} for urls in (first - second, second - first))
    return len(gone & come) >= _PLACES and 2 * len(gone & come) > len(gone) and _is_idle(slot, links)


def slots_in(links: Sequence[str], slots: Collection[str]) -> tuple[str, ...]:
    """Those of these slots that hold a session id in these links."""
    return tuple(slot for slot in sorted(slots) if _is_idle(slot, links))


def _is_idle(slot: str, links: Sequence[str]) -> bool:
    """Whether the links use it, and no two differ only there. Where they do, it chooses the page."""
    bare = [short for url in set(map(normalise, links)) if (short := without_sessions(url, [slot])) != url]
    return 0 < len(bare) == len(set(bare))
