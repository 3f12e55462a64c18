"""Which links may lead on without end? Such pages go last, and a run fetches only so many of each family."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from sitewarden.urls import normalise, origin_of

# A run keeps count of this many families, and treats all further ones as one.
MAX_FAMILIES = 200

_DATE = re.compile(
    r"(?<!\d)[12]\d{3}[-/._]?(?:0[1-9]|1[0-2])(?:[-/._]?[0-3]\d)?(?!\d)|(?<!\d)[12]\d{3}[-/]\d(?!\d)"
    r"|[?&](?:y|yr|year|m|month|week|day|date)=\d",
    re.IGNORECASE,
)
_PAGING = re.compile(r"(?:p|pg|page|paged|start|offset|from|skip|cursor)=", re.IGNORECASE)
_REPEATED = re.compile(r"((?:/[^/]+){1,4})\1\1(?:/|$)")


@dataclass(frozen=True, slots=True)
class Trap:
    name: str
    allowance: int
    family: Callable[[str, str, bool], str | None]
    """From a URL, the page that links to it, and whether that page is in a trap of this kind."""


def _repeating(url: str, parent: str, inside: bool) -> str | None:
    origin = origin_of(url)
    return origin if _REPEATED.search(url.partition("?")[0], len(origin)) else None


def _calendar(url: str, parent: str, inside: bool) -> str | None:
    """Only "next month" from a page of the same shape: dated pages that an index lists are finite."""
    if not _DATE.search(url):
        return None
    shape = re.sub(r"\d+", "#", url)
    return shape if shape == re.sub(r"\d+", "#", parent) and url != parent else None


def _facets(url: str, parent: str, inside: bool) -> str | None:
    """A filtered list that links to itself with one filter more."""
    address, _, query = url.partition("?")
    parent_address, _, parent_query = parent.partition("?")
    if address != parent_address or not parent_query:
        return None
    ours, theirs = ({p for p in re.split("&|,|%2C", q) if not _PAGING.match(p)} for q in (query, parent_query))
    return address if len(ours) > 1 and (inside or (theirs and ours > theirs)) else None


TRAPS = {
    trap.name: trap
    for trap in (
        Trap("repeating path segments", 5, _repeating),
        Trap("an endless calendar", 50, _calendar),
        Trap("combinations of filters", 100, _facets),
    )
}


def suspicion(url: str, parent: str, parent_suspicion: str) -> str:
    """The trap's name and the family that the link belongs to, or nothing."""
    url, parent = normalise(url), normalise(parent)
    for name, trap in TRAPS.items():
        if family := trap.family(url, parent, parent_suspicion.startswith(name)):
            return f"{name} at {family[:300]}"
    return ""


def count_page(suspected: str, counts: dict[str, int]) -> int:
    """Add a page to its family's count, and return that count."""
    family = suspected if suspected in counts or len(counts) < MAX_FAMILIES else suspected.partition(" at ")[0]
    counts[family] = counts.get(family, 0) + 1
    return counts[family]


def allowance(suspected: str) -> int:
    return TRAPS[suspected.partition(" at ")[0]].allowance
