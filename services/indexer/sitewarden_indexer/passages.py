"""Which piece of a page is its snippet? Each passage is kept beside its words, so a search need not read it again."""

import re
import threading
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import zstandard

from sitewarden.search.words import fold, spaced

SNIPPET_LENGTH = 260
ENOUGH_LENGTH = 120
PLACES_TO_TRY = 5

# As many sentences as fit, or else words, or else characters.
_PASSAGE = re.compile(r"\S.{0,199}$|\S.{59,199}(?:[.!?;] |[。！？])|\S.{0,199} |\S.{0,199}")
_BARE_END = re.compile(r"\n(?<![.!?:;,。！？\n]\n)\n?")
_COUNT_BYTES = 4


class _PerThread(threading.local):
    """A decompressor costs more to make than to use, and cannot be shared."""

    def __init__(self) -> None:
        self.decompressor = zstandard.ZstdDecompressor()


_PER_THREAD = _PerThread()


def shortened(text: str, length: int = SNIPPET_LENGTH) -> str:
    if len(text) <= length:
        return text
    words = text[:length].rpartition(" ")[0]
    return f"{words if len(words) > length // 2 else text[: length - 1]}…"


def needle(words: Sequence[str]) -> bytes:
    """What finds those words, standing together, in `Passages`."""
    return f" {' '.join(spaced(' '.join(words)).split())} ".encode()


class Passages:
    """Packed, it is a table of where each passage starts, then the passages, then the words of each."""

    def __init__(self, packed: bytes) -> None:
        self._bytes = _PER_THREAD.decompressor.decompress(packed)
        self._count = int.from_bytes(self._bytes[:_COUNT_BYTES], "little")
        self._starts = memoryview(self._bytes)[_COUNT_BYTES : _COUNT_BYTES * (2 * self._count + 2)].cast("I")
        self.size = len(self._bytes)

    @staticmethod
    def pack(own: Sequence[str], rest: Sequence[str] = ()) -> bytes:
        """A passage that ends its line ends with a line end, and the last of the page's own text with two."""
        passages = []
        for number, line in enumerate([*own, *rest], 1):
            passages += _PASSAGE.findall(line)
            passages[-1] += "\n\n" if number == len(own) else "\n"
        folded = spaced(fold("\n".join([passage.rstrip() for passage in passages]))).split("\n")
        # A space opens each passage's words and none closes them, so that a phrase can run on into the next.
        words = [" ".join(["", *line.split()]) for line in folded[: len(passages)]]
        parts = [part.encode() for part in (*passages, *words)]
        starts = array("I", accumulate(map(len, parts), initial=_COUNT_BYTES * (len(parts) + 2)))
        return zstandard.compress(b"".join([len(passages).to_bytes(_COUNT_BYTES, "little"), starts, *parts, b" "]), 1)

    def text(self) -> str:
        return self._bytes[self._starts[0] : self._starts[self._count]].decode()

    def snippet(self, whole: bytes, parts: Sequence[Sequence[bytes]]) -> str | None:
        """`whole` is the needle for the entire query, and `parts` are those for each term's forms, the rarest first."""
        find, first = self._bytes.find, self._starts[self._count]
        if (at := find(whole, first)) >= 0:
            return self._from(self._passage_at(at), self._passage_at(at + len(whole) - 2))
        for forms in parts:
            for form in forms:
                if form != whole and (at := find(form, first)) >= 0:
                    best = self._best_passage(form, at, parts)
                    return self._from(best, best)
        return None

    def _passage_at(self, at: int) -> int:
        return bisect_right(self._starts, at) - 1 - self._count

    def _best_passage(self, form: bytes, at: int, parts: Sequence[Sequence[bytes]]) -> int:
        """Of the first few that hold it, the one with the most terms."""
        best = most = 0
        for _ in range(PLACES_TO_TRY):
            number = self._passage_at(at)
            end = self._starts[self._count + number + 1]
            words = self._bytes[self._starts[self._count + number] : end + 1]
            if (found := 1 + sum([any(map(words.__contains__, forms)) for forms in parts])) > most:
                best, most = number, found
            if most > len(parts) or (at := self._bytes.find(form, end)) < 0:
                break
        return best

    def _from(self, first: int, last: int) -> str:
        starts = self._starts
        text = match = self._bytes[starts[first] : starts[last + 1]].decode()
        while len(text) < ENOUGH_LENGTH and not text.endswith("\n\n") and (last := last + 1) < self._count:
            text += self._bytes[starts[last] : starts[last + 1]].decode()
        before = "…" if first and self._bytes[starts[first] - 1] != ord("\n") else ""
        text = text.rstrip() if text.endswith("\n") else f"{text.rstrip()}…"
        return before + _BARE_END.sub(" · ", shortened(text, max(SNIPPET_LENGTH, len(match) + 1))).replace("\n", " ")
