"""Whose is a figure? Among many prices on a page, the heading or the line in its own box names the product."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

from sitewarden.detect.document import Block
from sitewarden.detect.shuffle import ancestry

NAME = re.compile(r"[^\W\d_]{2}")
UNIT = (
    r"[A-Z]{0,2}[$€£¥￥₹₽₩₺₪₫₴฿]|[円元원]|%|°[CF]?"
    r"|(?<![^\W\d])(?:USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|PLN|SEK|NOK|DKK|CZK|BRL|zł|Kč|kr|Ft)\b"
)

_AMOUNT = re.compile(rf"(?:{UNIT})\s?\d|\d\s?(?:{UNIT})")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")


class Owners:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        counts = Counter(block.text for block in blocks)
        lines = [at for at, block in enumerate(blocks) if counts[block.text] == 1 and is_a_name(block.text)]
        self._kinds = [[at for at, block in enumerate(blocks) if block.tag in _HEADINGS], lines]
        self._firsts = [self._first_in_each_box(places) for places in self._kinds]

    def of(self, at: int) -> tuple[str, ...]:
        """The heading and the line before the block, or after it where its own box has them only there."""
        found = []
        for places, firsts in zip(self._kinds, self._firsts, strict=True):
            first = next((firsts[box] for box in self._boxes(at) if firsts.get(box, at) != at), -1)
            before = bisect_left(places, at)
            owner = max(first, places[before - 1] if before else -1)
            found.append(self._blocks[owner].text if owner >= 0 else "")
        return tuple(found)

    def _boxes(self, at: int) -> Iterator[int]:
        return map(id, ancestry(self._blocks[at].element))

    def _first_in_each_box(self, places: list[int]) -> dict[int, int]:
        firsts: dict[int, int] = {}
        for at in places:
            for box in self._boxes(at):
                if firsts.setdefault(box, at) != at:
                    break
        return firsts


def is_a_name(text: str) -> bool:
    return " | " not in text and NAME.search(text) is not None and not _AMOUNT.search(text[:200])
