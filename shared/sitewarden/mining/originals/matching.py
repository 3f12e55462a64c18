"""Which originals does a text reproduce, and where?

Every three words in a row of every original are in one sorted array. The stretches that a text shares with an original
are found there, and stretches that follow each other closely on both sides make up a passage. A passage is evidence by
the words that agree, less those that do not. So an edit only weakens it, while the turns of phrase that two texts on
one subject share add up to nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitewarden.mining.originals.words import Words, weights, words_of

SEED = 3
LONGEST_GAP = 12
"""Of words that were added, dropped or replaced within a passage."""
EDIT_COST = 1.5
PASSAGE_COST = 6
ENOUGH = 40
"""Of evidence, in words. So many in a row are enough too, whatever they are."""
ENOUGH_SHARE = 0.4
"""Of an original that is too short for that."""
STOCK_WEIGHT = 0.3
"""Of a word in a phrase that another original has too, or that its own has said before."""
LONGEST_STOCK = 80
"""More such words in a row are no turn of phrase, but one text that was registered twice."""
SURE_OVERLAP = 0.8
"""With that, it is a copy even of an original that has nothing but such phrases."""
MAX_PLACES = 8
"""A phrase that one original has more often is looked for in its first places only."""
MAX_HITS = 500_000
"""For one text. Past it, the phrases with the most places are left out."""

_MIXER = np.uint64(0x9E3779B97F4A7C15)

Span = tuple[int, int]
Places = NDArray[np.int64]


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
    there: int = 0
    here: int = 0
    """Where the last ends."""
    size: int = 0

    def agreeing(self, originals: NDArray[np.uint32], text: NDArray[np.uint32]) -> tuple[Places, int]:
        """The places of the original's words that it has, also between its stretches, and the number of edits."""
        places = [place for there, _, length in self.stretches for place in range(there, there + length)]
        edits = 0
        for (there, here, length), (next_there, next_here, _) in pairwise(self.stretches):
            between, skipped = text[here + length : next_here].tolist(), range(there + length, next_there)
            kept = [place for place in skipped if originals[place] in between]
            places += kept
            edits += max(len(between), len(skipped)) - len(kept)
        return np.unique(places), edits


def _seeds(hashes: NDArray[np.uint32]) -> NDArray[np.uint64]:
    seeds = np.zeros(max(0, len(hashes) - SEED + 1), np.uint64)
    for offset in range(SEED):
        seeds = (seeds + hashes[offset : offset + len(seeds)]) * _MIXER
    return seeds


def _turns(seeds: NDArray[np.uint64]) -> Places:
    """How often each has come before."""
    order, turns = np.argsort(seeds, kind="stable"), np.empty(len(seeds), np.int64)
    turns[order] = np.arange(len(order)) - np.searchsorted(seeds[order], seeds[order])
    return turns


class Matcher:
    """It holds 17 bytes for each word of the originals, beside their texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        hashes = [words_of(text).hashes for text in texts]
        self._sizes = np.array([weights(each).sum() for each in hashes])
        self._needed = np.minimum(ENOUGH, ENOUGH_SHARE * self._sizes)
        self._starts = np.cumsum([0, *map(len, hashes)])
        self._hashes = np.concatenate([np.empty(0, np.uint32), *hashes])
        # Where an original ends, no seed starts.
        turns = np.full(len(self._hashes), MAX_PLACES)
        for start, own in zip(self._starts, map(_seeds, hashes), strict=False):
            turns[start : start + len(own)] = _turns(own)
        places = np.flatnonzero(turns < MAX_PLACES)
        seeds = _seeds(self._hashes)[places]
        order = np.argsort(seeds, kind="stable")
        self._seeds, self._places = seeds[order], places[order].astype(np.int32)
        self._is_own = self._own_words(turns[self._places] == 0)

    def _own_words(self, is_first: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Those that are in some phrase which is neither stock nor a repetition."""
        _, phrases, originals = np.unique(self._seeds[is_first], return_inverse=True, return_counts=True)
        places, is_own = self._places[is_first][originals[phrases] == 1], np.zeros(len(self), bool)
        for offset in range(SEED):
            is_own[places + offset] = True
        edges = np.flatnonzero(np.diff(is_own, prepend=True, append=True)).reshape(-1, 2)
        for start, end in edges[edges[:, 1] - edges[:, 0] > LONGEST_STOCK]:
            is_own[start:end] = True
        return is_own

    def __len__(self) -> int:
        return len(self._hashes)

    def find(self, text: str) -> list[Match]:
        words = words_of(text)
        there, here, lengths = self._stretches(words.hashes)
        owners = np.searchsorted(self._starts, there, "right") - 1
        order = np.lexsort((-lengths, here, owners))
        stretches, owners = np.column_stack((there, here, lengths))[order], owners[order]
        matches = []
        for original in np.flatnonzero(np.bincount(owners, lengths[order], len(self._texts)) >= self._needed).tolist():
            first, last = np.searchsorted(owners, [original, original + 1])
            if match := self._judge(original, _passages(stretches[first:last].tolist()), words):
                matches.append(match)
        return matches

    def _stretches(self, hashes: NDArray[np.uint32]) -> tuple[Places, ...]:
        """Where each run of equal words starts in the originals and in the text, and its length."""
        seeds = _seeds(hashes)
        firsts = np.searchsorted(self._seeds, seeds)
        counts = np.searchsorted(self._seeds, seeds, "right") - firsts
        while counts.sum() > MAX_HITS and counts.max() > 1:
            counts[counts > counts.max() // 2] = 0
        here = np.repeat(np.arange(len(seeds)), counts)
        within = np.arange(len(here)) - np.repeat(np.cumsum(counts) - counts, counts)
        there = self._places[np.repeat(firsts, counts) + within].astype(np.int64)
        order = np.lexsort((here, there - here))
        there, here = there[order], here[order]
        starts = np.flatnonzero((np.diff(here, prepend=-2) != 1) | (np.diff(there, prepend=-2) != 1))
        return there[starts], here[starts], np.diff(starts, append=len(here)) + SEED - 1

    def _judge(self, original: int, passages: Iterator[_Passage], words: Words) -> Match | None:
        start, end = self._starts[original : original + 2].tolist()
        covered, used = np.zeros(end - start, bool), np.zeros(len(words.hashes), bool)
        kept, shared, evidence = [], 0.0, 0.0
        # The longest first, and no word counts twice, on either side.
        for passage in sorted((each for each in passages if each.size > PASSAGE_COST), key=lambda each: -each.size):
            if used[span := slice(passage.stretches[0][1], passage.here)].mean() > 0.5:
                continue
            places, edits = passage.agreeing(self._hashes, words.hashes)
            places = places[~covered[places - start]]
            each = weights(self._hashes[places])
            cost = PASSAGE_COST + EDIT_COST * edits * each.mean() if len(each) else 0
            if each.sum() > cost:
                covered[places - start] = used[span] = True
                kept.append(passage)
                shared += each.sum()
                evidence += max(0.0, float(each @ np.where(self._is_own[places], 1, STOCK_WEIGHT) - cost))
        overlap = float(shared / self._sizes[original]) if kept else 0
        runs = (self._hashes[there : there + length] for each in kept for there, _, length in each.stretches)
        is_sure = overlap >= SURE_OVERLAP or any(weights(run).sum() >= ENOUGH for run in runs)
        if not is_sure and evidence < self._needed[original]:
            return None
        spans = words_of(self._texts[original]).spans
        found = [
            (
                (spans[passage.stretches[0][0] - start][0], spans[passage.there - start - 1][1]),
                (words.spans[passage.stretches[0][1]][0], words.spans[passage.here - 1][1]),
            )
            for passage in sorted(kept, key=lambda passage: passage.here)
        ]
        return Match(original, round(shared), overlap, found)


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
            open_ones.append(nearest := _Passage([]))
        nearest.stretches.append((there, here, length))
        nearest.there, nearest.here, nearest.size = there + length, here + length, nearest.size + length
    yield from open_ones
