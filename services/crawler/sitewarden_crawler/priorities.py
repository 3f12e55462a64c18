"""Which URL goes first? By its tier, its depth, how lately it changed, and then its PageRank.

The frontier orders equals, such as pages that were never fetched, by what the run's links have passed on to them.
"""

from bisect import bisect
from enum import IntEnum
from math import log2

from sitewarden.crawldb.records import Kind, Known, Standing
from sitewarden.websites import MAX_DEPTH

OUTSIDE = MAX_DEPTH + 1
"""Deeper than any page, so that a real link to the same URL replaces the entry."""

_DAY = 86_400
_AGES = (_DAY, 7 * _DAY, 30 * _DAY)
_DEPTHS = OUTSIDE + 2
_STEPS = len(_AGES) + 1
_GRADES = 2048
_GRADES_A_DOUBLING = 64
_LEAST_RANK = 0.125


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
    step = (tier * _DEPTHS + depth) * _STEPS + bisect(_AGES, now - known.changed_at)
    return (step + 1) * _GRADES - 1


def with_rank(priority: int, rank: float) -> int:
    """Ahead of its equals with a lower rank, to about one per cent, and of those with none."""
    return priority - min(_GRADES - 1, int(_GRADES_A_DOUBLING * log2(max(1, rank / _LEAST_RANK))))


def level(priority: int) -> int:
    """What entries of one tier and depth share."""
    return priority // (_STEPS * _GRADES)
