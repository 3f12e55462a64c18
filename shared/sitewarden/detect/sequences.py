"""Where do two sequences differ?"""

from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

MAX_EXACT_CELLS = 25_000_000
"""Two sequences whose lengths multiply to more are first cut at the items that occur once in each."""


class Gap(NamedTuple):
    """The ranges of two sequences between two stretches in which they agree."""

    old: range
    new: range


def gaps(old: Sequence[Hashable], new: Sequence[Hashable], within: Gap | None = None) -> list[Gap]:
    """Where two sequences differ, in order. The time is close to linear, however much differs."""
    found: list[Gap] = []
    waiting = [(within or Gap(range(len(old)), range(len(new))), 0)]
    while waiting:
        gap, depth = waiting.pop()
        gap = trim(old, new, gap)
        if gap.old and gap.new and len(gap.old) * len(gap.new) <= MAX_EXACT_CELLS:
            found += _exact_gaps(old, new, gap)
        elif gap.old and gap.new and depth < 4 and (anchors := unique_anchors(old, new, gap)):
            waiting += [(each, depth + 1) for each in reversed(list(between(anchors, gap)))]
        elif gap.old or gap.new:
            found.append(gap)
    return found


def shared_start(one: str, other: str) -> int:
    return Prefix.similarity(one, other)


def shared_end(one: str, other: str) -> int:
    return Postfix.similarity(one, other)


def trim(old: Sequence[Hashable], new: Sequence[Hashable], gap: Gap) -> Gap:
    a, b, c, d = gap.old.start, gap.old.stop, gap.new.start, gap.new.stop
    while a < b and c < d and old[a] == new[c]:
        a, c = a + 1, c + 1
    while a < b and c < d and old[b - 1] == new[d - 1]:
        b, d = b - 1, d - 1
    return Gap(range(a, b), range(c, d))


def _exact_gaps(old: Sequence[Hashable], new: Sequence[Hashable], gap: Gap) -> Iterator[Gap]:
    # rapidfuzz compares other objects by their hash, so each gets a number of its own.
    numbers: dict[Hashable, int] = {}
    before = [numbers.setdefault(old[at], len(numbers)) for at in gap.old]
    after = [numbers.setdefault(new[at], len(numbers)) for at in gap.new]
    a = b = 0
    for match in Indel.editops(before, after).as_matching_blocks():
        if match.a > a or match.b > b:
            yield Gap(gap.old[a : match.a], gap.new[b : match.b])
        a, b = match.a + match.size, match.b + match.size


def unique_anchors(old: Sequence[Hashable], new: Sequence[Hashable], gap: Gap) -> list[tuple[int, int]]:
    """The longest run, in order, of the items that occur once on each side. None is never an anchor."""
    before, after = unique_places(old, gap.old), unique_places(new, gap.new)
    pairs = [(at, after[item]) for item, at in before.items() if item in after]
    ends: list[int] = []
    chains: list[int] = []
    previous = []
    for index, (_, place) in enumerate(pairs):
        length = bisect_left(ends, place)
        previous.append(chains[length - 1] if length else -1)
        ends[length : length + 1], chains[length : length + 1] = [place], [index]
    run = []
    index = chains[-1] if chains else -1
    while index >= 0:
        run.append(pairs[index])
        index = previous[index]
    return run[::-1]


def unique_places(items: Sequence[Hashable], within: range) -> dict[Hashable, int]:
    places: dict[Hashable, int] = {}
    for at in within:
        places[items[at]] = -1 if items[at] in places else at
    return {item: at for item, at in places.items() if at >= 0 and item is not None}


def between(anchors: list[tuple[int, int]], gap: Gap) -> Iterator[Gap]:
    a, b = gap.old.start, gap.new.start
    for i, j in [*anchors, (gap.old.stop, gap.new.stop)]:
        if i > a or j > b:
            yield Gap(range(a, i), range(b, j))
        a, b = i + 1, j + 1
