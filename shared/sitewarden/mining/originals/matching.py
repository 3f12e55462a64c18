"""Which originals does a text reproduce, and where?

Every three words in a row of every original are in one sorted array. The stretches that a text shares with an original
are found there, and stretches that follow each other closely on both sides make up a passage. So an edit only
interrupts a passage, while the phrases that any two texts share stay too short to count.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitewarden.mining.originals.words import Words, variety, weight, words_of

SEED = 3
LONGEST_GAP = 12
"""Of words that were added, dropped or replaced within a passage."""
SHORTEST_PASSAGE = 15
"""In different words, so that a table of noughts is none."""
ENOUGH_WORDS = 50
ENOUGH_SHARE = 0.5
"""Of an original that is too short for ENOUGH_WORDS."""
MAX_PLACES = 8
"""A phrase that one original has more often is looked for in its first places only."""
MAX_HITS = 1_000_000
"""For one text. Past it, the phrases that most originals share are left out."""

_MIXER = np.uint64(0x9E3779B97F4A7C15)

Span = tuple[int, int]


class Match(NamedTuple):
    original: int
    """Its place among those of the matcher."""
    words: int
    overlap: float
    passages: list[tuple[Span, Span]]
    """The characters of the original, and those of the text, in the order of the text."""


@dataclass(slots=True)
class _Passage:
    stretches: list[tuple[int, int, int]]
    """Where each starts in the originals and in the text, and its length."""
    there: int
    here: int
    """Where the last ends."""

    def places(self) -> NDArray[np.int64]:
        return np.concatenate([np.arange(there, there + length) for there, _, length in self.stretches])


def _seeds(hashes: NDArray[np.uint32]) -> NDArray[np.uint64]:
    seeds = np.zeros(max(0, len(hashes) - SEED + 1), np.uint64)
    for offset in range(SEED):
        seeds = (seeds + hashes[offset : offset + len(seeds)]) * _MIXER
    return seeds


def _rare(seeds: NDArray[np.uint64]) -> NDArray[np.int64]:
    """The places of the seeds, but for the later ones of a seed that has too many."""
    order = np.argsort(seeds, kind="stable")
    ordered = seeds[order]
    return order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < MAX_PLACES]


class Matcher:
    """It holds 16 bytes for each word of the originals, beside their texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        hashes = [words_of(text).hashes for text in texts]
        self._weights = list(map(weight, hashes))
        self._needed = np.minimum(ENOUGH_WORDS, ENOUGH_SHARE * np.array(self._weights))
        self._starts = np.cumsum([0, *map(len, hashes)])
        self._hashes = np.concatenate([np.empty(0, np.uint32), *hashes])
        own = [start + _rare(_seeds(each)) for start, each in zip(self._starts, hashes, strict=False)]
        places = np.concatenate([np.empty(0, np.int64), *own])
        seeds = _seeds(self._hashes)[places]
        order = np.argsort(seeds, kind="stable")
        self._seeds, self._places = seeds[order], places[order].astype(np.int32)

    def __len__(self) -> int:
        return len(self._hashes)

    def find(self, text: str) -> list[Match]:
        words = words_of(text)
        there, here, lengths = self._stretches(words.hashes)
        owners = np.searchsorted(self._starts, there, "right") - 1
        order = np.lexsort((-lengths, here, owners))
        stretches, owners = np.column_stack((there, here, lengths))[order], owners[order]
        matches = []
        for original in np.flatnonzero(np.bincount(owners, lengths[order], len(self._needed)) >= self._needed).tolist():
            first, last = np.searchsorted(owners, [original, original + 1])
            if match := self._judge(original, _passages(stretches[first:last].tolist()), words):
                matches.append(match)
        return matches

    def _stretches(self, hashes: NDArray[np.uint32]) -> tuple[NDArray[np.int64], ...]:
        """Where each run of equal words starts in the originals and in the text, and its length."""
        seeds = _seeds(hashes)
        firsts = np.searchsorted(self._seeds, seeds)
        counts = np.searchsorted(self._seeds, seeds, "right") - firsts
        while counts.sum() > MAX_HITS:
            counts[counts > counts.max() // 2] = 0
        here = np.repeat(np.arange(len(seeds)), counts)
        within = np.arange(len(here)) - np.repeat(np.cumsum(counts) - counts, counts)
        there = self._places[np.repeat(firsts, counts) + within].astype(np.int64)
        order = np.lexsort((here, there - here))
        there, here = there[order], here[order]
        starts = np.flatnonzero((np.diff(here, prepend=-2) != 1) | (np.diff(there, prepend=-2) != 1))
        return there[starts], here[starts], np.diff(starts, append=len(here)) + SEED - 1

    def _judge(self, original: int, passages: Iterator[_Passage], words: Words) -> Match | None:
        start, needed = int(self._starts[original]), float(self._needed[original])
        shortest = min(SHORTEST_PASSAGE, needed)
        long = [passage for passage in passages if passage.here - passage.stretches[0][1] >= shortest]
        covered = np.zeros(self._starts[original + 1] - start, bool)
        used = np.zeros(len(words.hashes), bool)
        kept = []
        # No word counts twice, on either side.
        for passage in sorted(long, key=lambda passage: -sum(length for *_, length in passage.stretches)):
            places, span = passage.places(), slice(passage.stretches[0][1], passage.here)
            fresh = places[~covered[places - start]]
            if used[span].mean() < 0.5 and variety(self._hashes[fresh]) >= shortest:
                covered[fresh - start] = used[span] = True
                kept.append(passage)
        shared = weight(self._hashes[start : start + len(covered)][covered])
        if shared < needed:
            return None
        spans = words_of(self._texts[original]).spans
        found = [
            (
                (spans[passage.stretches[0][0] - start][0], spans[passage.there - start - 1][1]),
                (words.spans[passage.stretches[0][1]][0], words.spans[passage.here - 1][1]),
            )
            for passage in sorted(kept, key=lambda passage: passage.here)
        ]
        return Match(original, round(shared), shared / self._weights[original], found)


def _passages(stretches: list[list[int]]) -> Iterator[_Passage]:
    """Of one original's stretches, in the order of the text. Each joins the passage that it continues most nearly."""
    open_ones: list[_Passage] = []
    for there, here, length in stretches:
        yield from (passage for passage in open_ones if here - passage.here > LONGEST_GAP)
        open_ones = [passage for passage in open_ones if here - passage.here <= LONGEST_GAP]
        nearest, least = None, 2 * LONGEST_GAP + 1
        for passage in open_ones:
            skipped, added = there - passage.there, here - passage.here
            if -SEED < skipped <= LONGEST_GAP and added > -SEED and abs(skipped) + abs(added) < least:
                nearest, least = passage, abs(skipped) + abs(added)
        if nearest is None:
            open_ones.append(nearest := _Passage([], 0, 0))
        nearest.stretches.append((there, here, length))
        nearest.there, nearest.here = there + length, here + length
    yield from open_ones
