"""Which URL goes first? By its tier, then its depth, then how lately it changed. The frontier orders equals by rank."""

from bisect import bisect
from enum import IntEnum

from sitewarden.crawldb.records import Kind, Known, Standing
from sitewarden.websites import MAX_DEPTH

OUTSIDE = MAX_DEPTH + 1
"""Deeper than any page, so that a real link to the same URL replaces the entry."""

_DAY = 86_400
_AGES = (_DAY, 7 * _DAY, 30 * _DAY)
_DEPTHS = OUTSIDE + 2
_STEPS = len(_AGES) + 1


class _Tier(IntEnum):
    """Around those of `Standing`, which put watched pages ahead so that a budget keeps covering the same."""

    GUIDE = -1
    BEHIND_A_COPY = Standing.NEW + 1
    SUSPECT = Standing.NEW + 2


def priority(
    kind: Kind, depth: int, known: Known, now: float, *, suspect: bool = False, behind_copy: bool = False
) -> int:
    tier: int = known.standing
    if kind is not Kind.PAGE:
        # An asset that is not kept yet goes first, so that a crawl that is cut short can still be replayed.
        is_urgent = kind in (Kind.SITEMAP, Kind.DECOY) or (kind is Kind.ASSET and tier is Standing.NEW)
        tier = _Tier.GUIDE if is_urgent else Standing.NEW
    elif tier is Standing.NEW and (suspect or behind_copy):
        tier = _Tier.SUSPECT if suspect else _Tier.BEHIND_A_COPY
    return (tier * _DEPTHS + depth) * _STEPS + bisect(_AGES, now - known.changed_at)


def level(priority: int) -> int:
    """What entries of one tier and depth share."""
    return priority // _STEPS
