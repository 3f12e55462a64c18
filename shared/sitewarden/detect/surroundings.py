"""Which other blocks say what a block is: the label beside it, or the head of its column?"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from sitewarden.detect.document import Block
from sitewarden.detect.shuffle import ancestry

MAX_LABEL = 50

_DIGIT = re.compile(r"\d")


class Surroundings:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks

    def label(self, at: int) -> str:
        block = self._blocks[at]
        if block.key:
            return ""
        if block.element and len(block.text) < 25 and (name := self._name_in_grid(at)):
            return name
        before = self._blocks[at - 1]
        return before.text if at and len(before.text) < MAX_LABEL and before.region == block.region else ""

    def columns(self, row: Block) -> tuple[str, ...]:
        first = self._first_rows.get(_table_of(row), row) if " | " in row.text else row
        return tuple(first.text.split("|")) if first is not row and not _DIGIT.search(first.text) else ()

    @cached_property
    def _first_rows(self) -> dict[int, Block]:
        return {_table_of(block): block for block in reversed(self._blocks) if " | " in block.text}

    def _name_in_grid(self, at: int) -> str:
        """A figure and its caption alone in a box, or a cell of a table that is built of `div` elements."""
        element = self._blocks[at].element
        cells = self._children.get(id(element and element[0]), {})
        places = list(cells.values()) if len(cells) < 12 else []
        if at not in places:
            return ""
        if places == [at, at + 1] and self._is_label(at + 1):
            return self._blocks[at + 1].text
        heads = [head for head in self._heads.get(len(places), ()) if head[-1] < places[0]]
        return self._blocks[heads[-1][places.index(at)]].text if heads else ""

    @cached_property
    def _children(self) -> dict[int, dict[int, int]]:
        """For each element, where each of its children starts."""
        children: dict[int, dict[int, int]] = defaultdict(dict)
        for at, block in enumerate(self._blocks):
            for element in ancestry(block.element):
                if id(element) in (siblings := children[id(element[0])]):
                    break
                siblings[id(element)] = at
        return children

    @cached_property
    def _heads(self) -> dict[int, list[list[int]]]:
        """Rows of nothing but labels, by their width."""
        heads: dict[int, list[list[int]]] = defaultdict(list)
        for places in (list(cells.values()) for cells in self._children.values() if 3 <= len(cells) < 12):
            is_row = places[-1] - places[0] == len(places) - 1 and self._blocks[places[-1]].tag == "div"
            if is_row and all(map(self._is_label, places)) and len(heads[len(places)]) < 20:
                heads[len(places)].append(places)
        return heads

    def _is_label(self, at: int) -> bool:
        return len(self._blocks[at].text) < 25 and not _DIGIT.search(self._blocks[at].text)


def _table_of(row: Block) -> int:
    section = row.element and row.element[0]
    return id(section and section[0])
