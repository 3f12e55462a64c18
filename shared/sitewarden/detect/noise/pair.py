"""What may a recogniser of noise know, and how does it answer?"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sitewarden.detect.document import Block, Document
from sitewarden.detect.noise.lexicon import fold

MAX_WIDGET_SHARE = 0.5
"""What fills more of a page is its subject, whatever its class says."""

_CLAUSE_END = re.compile(r"[.!?。;] |[。|·•\ue000]| / | [–—-] ")

Extent = tuple[int, int]
NOWHERE: Extent = (0, 0)


class Excuse(NamedTuple):
    """A part of the old text and a part of the new whose difference is noise."""

    old: Extent
    new: Extent


@dataclass(frozen=True)
class Setting:
    """The two documents, and when each was fetched, in seconds since 1970."""

    old: Document
    new: Document
    times: tuple[float, float] | None

    @cached_property
    def is_subject(self) -> bool:
        """The user picked out a value, or it is all there is, so even a counter or a rate is what they watch."""
        return self.new.selected and (self.new.kind != "html" or len(self.new.blocks) <= 3)

    @cached_property
    def widgets(self) -> frozenset[str]:
        """The marks that cover a small enough part of the page to be believed."""
        shares = [dict(_shares(document)) for document in (self.old, self.new)]
        marks = {mark for each in shares for mark in each}
        return frozenset(m for m in marks if m == "consent" or max(e.get(m, 0) for e in shares) < MAX_WIDGET_SHARE)

    @cached_property
    def has_month_grid(self) -> bool:
        days = [block.text for block in self.new.blocks if "calendar" in block.context or block.tag == "tr"]
        numbers = " ".join(re.findall(r"\d+", " ".join(text for text in days if len(text) < 50)))
        return " ".join(map(str, range(8, 22))) in numbers and any(
            "calendar" in block.context or re.fullmatch(r"(?:\d\d \| ){6}\d\d", block.text) for block in self.new.blocks
        )


def _shares(document: Document) -> Iterator[tuple[str, float]]:
    sizes: dict[str, int] = {}
    total = 0
    for block in document.blocks if document.kind == "html" else ():
        size = min(len(block.text), 40) if block.tag == "img" else len(block.text)
        total += size
        for mark in block.context.split():
            sizes[mark] = sizes.get(mark, 0) + size
        for context, text in block.marked:
            for mark in set(context.split()) - set(block.context.split()):
                sizes[mark] = sizes.get(mark, 0) + len(text)
    yield from ((mark, size / total) for mark, size in sizes.items())


@dataclass(frozen=True, slots=True)
class Pair:
    """Two texts that stand in one place, less what earlier recognisers excused. One may be empty."""

    old: str
    new: str
    before: Block | None
    after: Block | None
    setting: Setting
    label: str = ""
    """The short block before it, which may name it."""
    columns: tuple[str, ...] = ()
    """The first row of its table."""

    @property
    def block(self) -> Block:
        block = self.after or self.before
        assert block is not None
        return block

    @property
    def is_peripheral(self) -> bool:
        return self.block.region in ("header", "footer", "navigation", "aside")

    def is_marked(self, mark: str, part: str = "") -> bool:
        """Whether the markup gives this mark to the block, or to an element that overlaps a part of it."""
        for block in filter(None, (self.before, self.after)):
            if block.element and mark in block.context.split():
                return True
            if part and any(mark in c.split() and t and (part in t or t in part) for c, t in block.marked):
                return True
        return False

    def clause(self, text: str, extent: Extent) -> str:
        """The rest of the clause or cell that a part of the text stands in, in lower case."""
        start, end = extent
        before = _CLAUSE_END.split(text[max(0, start - 60) : start])[-1]
        return fold(f"{before} {_CLAUSE_END.split(text[end : end + 30])[0]}").strip()

    def beside(self, text: str, extent: Extent) -> str:
        """The words that say what a part is: its clause and field or, if it stands alone, its column, row or label."""
        words = self.clause(text, extent)
        if not re.search(r"[^\W\d]{2}", words):
            cells = text[: extent[0]].split("|")
            column = self.columns[len(cells) - 1] if len(cells) <= len(self.columns) else ""
            column = "" if len(cells) == 2 and cells[0].rstrip().endswith(":") else column
            names = (column, cells[0] if len(cells) == 2 and len(cells[0]) < 40 else "")
            words = fold(" ".join((*names, words)) if len(cells) > 1 or column else f"{self.label} {words}")
        return words if self.block.element else f"{self.block.context} {words}"


class Recogniser(NamedTuple):
    reason: str
    excuses: Callable[[Pair], Iterable[Excuse]]


def whole(pair: Pair) -> list[Excuse]:
    return [Excuse((0, len(pair.old)), (0, len(pair.new)))]


def differing(pattern: re.Pattern[str], pair: Pair) -> Iterator[tuple[re.Match[str], re.Match[str]]]:
    """The matches that differ, where both texts have equally many."""
    before, after = list(pattern.finditer(pair.old)), list(pattern.finditer(pair.new))
    if len(before) == len(after):
        yield from ((a, b) for a, b in zip(before, after, strict=True) if a[0] != b[0])
