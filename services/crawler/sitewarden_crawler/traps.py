"""Which links may lead on without end? Such pages go last, and a run fetches only so many of each family."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from sitewarden.page_keys import masked
from sitewarden.urls import normalise, origin_of

# A run keeps count of this many families, and treats all further ones as one.
MAX_FAMILIES = 200

_DATE = re.compile(
    r"(?<!\d)(?:19|20)\d\d(?:[-/._]?(?:0[1-9]|1[0-2])|[-/]\d)(?:[-/._]?[0-3]\d|[-/._]\d)?(?!\d)"
    r"|[?&](?:y|yr|year|m|month|week|day|date)=\d[\d./-]*",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"\d+")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_PAGING = re.compile(r"(?:p|pg|page|paged|start|offset|from|skip|cursor)=", re.IGNORECASE)
_ITEM = re.compile(r"(?i)(?:id|(?:item|product|article|post|topic|thread|story|news|entry|event)s?_?(?:id)?)=")
_REPEATED = re.compile(r"((?:/[^/]+){1,4})\1\1(?:/|$)")


@dataclass(frozen=True, slots=True)
class Trap:
    name: str
    allowance: int
    family: Callable[[str, str, bool], str | None]
    """From a URL, the page that links to it, and whether that page is in a trap of this kind."""
    of_copies: bool = False
    """It holds only for the links of a page that says the very same as another."""


def _repeating(url: str, parent: str, inside: bool) -> str | None:
    origin = origin_of(url)
    address = url.partition("?")[0]
    segments = address.split("/")
    return origin if len(segments) - len(set(segments)) > 1 and _REPEATED.search(address, len(origin)) else None


def _calendar(url: str, parent: str, inside: bool) -> str | None:
    """Only "next month" from a page of the same shape: dated pages that an index lists are finite."""
    shape = _numbers(url, parent, inside)
    return shape if shape and (inside or _DATE.findall(url) != _DATE.findall(parent)) else None


def _facets(url: str, parent: str, inside: bool) -> str | None:
    """A filtered list that links to itself with one filter more, and not to one of its items."""
    address, _, query = url.partition("?")
    parent_address, _, parent_query = parent.partition("?")
    if address != parent_address or not parent_query:
        return None
    ours, theirs = ({p for p in re.split("&|,|%2C", q) if not _PAGING.match(p)} for q in (query, parent_query))
    if any(map(_ITEM.match, ours)) and not any(map(_ITEM.match, theirs)):
        return None
    return address if len(ours) > 1 and (inside or (theirs and ours > theirs)) else None


def _tokens(url: str, parent: str, inside: bool) -> str | None:
    shape = masked(url)
    return shape if shape != url and shape == masked(parent) else None


def _numbers(url: str, parent: str, inside: bool) -> str | None:
    """Such as a list that goes on to page after page when it has run empty."""
    if url.translate(_NO_DIGITS) != parent.translate(_NO_DIGITS):
        return None
    shape = _DIGITS.sub("#", url)
    return shape if shape != url and shape == _DIGITS.sub("#", parent) else None


TRAPS = {
    trap.name: trap
    for trap in (
        Trap("repeating path segments", 5, _repeating),
        Trap("an endless calendar", 50, _calendar),
        Trap("combinations of filters", 100, _facets),
        Trap("session ids", 10, _tokens, of_copies=True),
        Trap("endless copies", 100, _numbers, of_copies=True),
    )
}


def suspicion(url: str, parent: str, parent_suspicion: str, parent_is_copy: bool = False) -> str:
    """The trap's name and the family that the link belongs to, or nothing."""
    url, parent = normalise(url), normalise(parent)
    for name, trap in TRAPS.items():
        applies = parent_is_copy or not trap.of_copies
        if applies and (family := trap.family(url, parent, parent_suspicion.startswith(name))):
            return f"{name} at {family[:300]}"
    return ""


def count_page(suspected: str, counts: dict[str, int]) -> int:
    """Add a page to its family's count, and return that count."""
    family = suspected if suspected in counts or len(counts) < MAX_FAMILIES else suspected.partition(" at ")[0]
    counts[family] = counts.get(family, 0) + 1
    return counts[family]


def allowance(suspected: str) -> int:
    return TRAPS[suspected.partition(" at ")[0]].allowance
