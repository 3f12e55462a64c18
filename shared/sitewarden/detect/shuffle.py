"""Do the same items of a list merely come in another order?"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from sitewarden.detect.document import Block, Element
from sitewarden.detect.sequences import unique_places

MAX_ITEM_DEPTH = 8
"""How many elements above a block its list may be."""

_ITEM_TAGS = frozenset({"li", "tr", "option", "article", "figure", "img"})
_FIRST_CLASS = re.compile(r"\s*([^\s\d]*)")


@dataclass(slots=True)
class _Item:
    element: Element
    places: list[int] = field(default_factory=list)
    origin: int | None = None
    """Where the old page has the first of its blocks that occurs once in each page."""
    home: int | None = None
    """The list that held it there."""


def unshuffle(old: Sequence[Block], new: Sequence[Block], names: tuple[Sequence[Hashable], ...]) -> list[int]:
    """The places of the new blocks, with the items of each unordered list put back in their old order."""
    before, after = unique_places(names[0], range(len(old))), unique_places(names[1], range(len(new)))
    origins = {at: before[name] for name, at in after.items() if name in before}
    order = list(range(len(new)))
    if list(origins.values()) == sorted(origins.values()):
        return order
    lists: dict[int, dict[int, _Item]] = defaultdict(dict)
    for at, block in enumerate(new):
        former = ancestry(old[origins[at]].element) if at in origins else iter(())
        for element in ancestry(block.element):
            item = lists[id(element[0])].setdefault(id(element), _Item(element))
            item.places.append(at)
            if (was := next(former, None)) and item.origin is None:
                item.origin, item.home = origins[at], id(was[0])
    rank = order[:]
    # Inner lists first, so that an item is moved with its own content already in order.
    for items in sorted(lists.values(), key=lambda items: sum(len(item.places) for item in items.values())):
        for run in _runs(list(items.values())):
            places = [at for item in _in_old_order(run) for at in sorted(item.places, key=rank.__getitem__)]
            for at, position in zip(places, sorted(rank[at] for at in places), strict=True):
                rank[at] = position
    return sorted(order, key=rank.__getitem__)


def ancestry(element: Element | None) -> Iterator[Element]:
    for _ in range(MAX_ITEM_DEPTH):
        if element is None:
            return
        yield element
        element = element[0]


def kind_of(element: Element) -> tuple[str, str]:
    found = _FIRST_CLASS.match(element[2])
    return element[1], "" if element[1] in _ITEM_TAGS or not found else found[1]


def _runs(items: list[_Item]) -> Iterator[list[_Item]]:
    """Neighbours that are alike, and are items rather than paragraphs, numbered steps or labels with values."""
    run: list[_Item] = []
    for item in items:
        parent, tag, _ = item.element
        is_item = tag in _ITEM_TAGS or (tag == "div" and (kind_of(item.element)[1] or len(item.places) > 1))
        if run and (not is_item or kind_of(item.element) != kind_of(run[-1].element)):
            yield run
            run = []
        if is_item and not (parent and parent[1] == "ol"):
            run.append(item)
    yield run


def _in_old_order(run: list[_Item]) -> list[_Item]:
    homes = Counter(item.home for item in run if item.home is not None).most_common(1)
    if not homes or homes[0][1] < 2:
        return run
    # An item that is new, edited or from another list keeps its place, and the others are sorted round it.
    known = iter(sorted((item for item in run if item.home == homes[0][0]), key=lambda item: item.origin or 0))
    return [next(known) if item.home == homes[0][0] else item for item in run]
