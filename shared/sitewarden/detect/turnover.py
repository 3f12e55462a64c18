"""Which items of a list came or went, as against those that were edited? In doubt, an item was edited."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from rapidfuzz import fuzz

from sitewarden.detect.document import Block

ALIKE = 75
MAX_PAIRS = 2500
"""Where more could be made at one place of the list, its items are not compared with each other."""

Item = Sequence[Block]


def turnover(old: Sequence[Item], new: Sequence[Item]) -> Iterator[Block]:
    """The blocks of the items that only one side has."""
    sides = _Side(old), _Side(new)
    kept = set.intersection(*({name for names in side.names for name in names} for side in sides))
    before, after = (side.others_by_place(kept) for side in sides)
    for place in before.keys() | after.keys():
        pairs = _edited(sides, before[place], after[place])
        for at, others in enumerate((before[place], after[place])):
            edited = {pair[at] for pair in pairs}
            yield from (block for each in others if each not in edited for block in sides[at].items[each])


class _Side:
    def __init__(self, items: Sequence[Item]) -> None:
        self.items = items
        self.texts = ["\n".join(block.text for block in item) for item in items]
        self.keys = self._own(lambda item: (block.key for block in item if block.key))
        self.links = self._own(lambda item: (link for block in item for link in block.links))
        longest = self._own(lambda item: [max((block.text for block in item), key=len)])
        named = zip(self.texts, self.keys, self.links, longest, strict=True)
        self.names = [[name for name in names if name] for names in named]

    def _own(self, parts: Callable[[Item], Iterable[str]]) -> list[str]:
        """Of each item, the first part that no other has, or nothing."""
        counts = Counter(part for item in self.items for part in set(parts(item)))
        return [next((part for part in parts(item) if counts[part] == 1), "") for item in self.items]

    def others_by_place(self, kept: set[str]) -> dict[str, list[int]]:
        """Those that the other side does not know, under the name of the last before them that it does."""
        others: dict[str, list[int]] = defaultdict(list)
        place = ""
        for at, names in enumerate(self.names):
            if known := kept.intersection(names):
                place = min(known)
            else:
                others[place].append(at)
        return others


def _edited(sides: tuple[_Side, _Side], gone: list[int], come: list[int]) -> list[tuple[int, int]]:
    """An item in another's place is that one, unless its key or its link says otherwise."""
    old, new = sides
    pairs = list(zip(gone, come, strict=True)) if len(gone) == len(come) else []
    pairs = [(i, j) for i, j in pairs if not (old.links[i] and new.links[j])]
    if len(gone) * len(come) <= MAX_PAIRS:
        pairs += [(i, j) for i in gone for j in come if fuzz.ratio(old.texts[i][:500], new.texts[j][:500]) >= ALIKE]
    return [(i, j) for i, j in pairs if not (old.keys[i] and new.keys[j])]
