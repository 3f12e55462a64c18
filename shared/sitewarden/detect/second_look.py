"""Which places of a page did two fetches in a row disagree on?"""

import re
from collections import Counter

from sitewarden.detect.comparison import Comparison
from sitewarden.detect.document import Block
from sitewarden.detect.findings import fingerprint
from sitewarden.detect.shuffle import kind_of
from sitewarden.detect.words import split_words, word_diff

MAX_TEMPLATE_TEXT = 4000
MAX_RESTLESS_LIST = 200


def value_of(block: Block | None) -> str:
    return fingerprint(repr((block.text, block.key, block.links, block.hidden))) if block else ""


def template_of(one: Block, other: Block | None) -> list[str]:
    """The runs of words that two values of a slot share, unless they are so few as to be chance."""
    if other is None:
        return []
    if one.text == other.text:
        return [one.text[:MAX_TEMPLATE_TEXT]]
    pieces = word_diff(one.text, other.text)
    runs = [text.strip() for kind, text in pieces if kind == "same" and _is_telling(text)]
    is_labelled = pieces[0][0] == "same" and re.search(r"\d|: ", pieces[0][1]) is not None
    if sum(map(len, runs)) < 0.4 * len(one.text):
        return runs[:1] if is_labelled and _is_telling(pieces[0][1]) else []
    return [run[:MAX_TEMPLATE_TEXT] for run in runs[:20]]


def _is_telling(text: str) -> bool:
    words = [word for word in split_words(text) if word[0].isalnum()]
    return len(words) >= 3 or (len(words) == 2 and bool(re.search(r"\d", text)))


def fits(template: list[str], block: Block | None) -> bool:
    """Whether a block has the template's runs, each ending where a word or number does."""
    return block is None or all(
        re.search(rf"(?<![0-9A-Za-z]){re.escape(run)}(?![0-9A-Za-z]|[.,]\d)", block.text)
        or (len(run) == MAX_TEMPLATE_TEXT and run in block.text)
        or (not run.isascii() and not re.search(r"^\d|\d$", run) and run in block.text)
        for run in template
    )


class Look:
    """The comparison of the first fetch with the second, by places in the first."""

    def __init__(self, comparison: Comparison, baseline: list[Block]) -> None:
        real = [each for each in comparison.differences if not each.finding.type.endswith("_moved")]
        self.blocks = comparison.old
        is_as_before = [block.text for block in comparison.new] == [block.text for block in baseline]
        self.has_moves = len(real) < len(comparison.differences) and not is_as_before
        """It has a third order. The baseline's order again is only a cache that is behind."""
        self.instead = {each.edit.old: each.change.new for each in real if each.edit.old is not None}
        """What the second fetch had in each place where it differed."""
        self.brought = {value_of(each.change.new) for each in real if each.change.new}
        self._restless = self._restless_lists(set(self.instead))

    def recall(self, values: set[str]) -> None:
        """Count in the blocks on whose places fetches disagreed at earlier checks."""
        if self.instead and values:
            known = {at for at, block in enumerate(self.blocks) if value_of(block) in values}
            self._restless = self._restless_lists(known | set(self.instead)) & {
                list_of(self.blocks[at]) for at in self.instead
            }

    def _restless_lists(self, unsteady: set[int]) -> set[int]:
        """Lists drawn from a pool. An item that is in both fetches is there by chance."""
        if len(unsteady) < 2:
            return set()
        lists = [list_of(block) for block in self.blocks]
        sizes, moved = Counter(lists), Counter(lists[at] for at in unsteady)
        return {
            each
            for each, count in moved.items()
            if each and count >= 2 and 2 * count >= sizes[each] and sizes[each] <= MAX_RESTLESS_LIST
        }

    def is_unsteady(self, at: int) -> bool:
        return at in self.instead or self.is_in_restless_list(at)

    def is_in_restless_list(self, at: int) -> bool:
        return 0 <= at < len(self.blocks) and list_of(self.blocks[at]) in self._restless

    def is_beside_its_like(self, gone: Block, near: int) -> bool:
        """Whether a block that is gone stood among volatile blocks of its own kind, whose number may vary."""
        places = [at for at in (near - 1, near) if self.is_unsteady(at)]
        if not gone.element or not list_of(gone):
            return False
        return any((other := self.blocks[at].element) and kind_of(other) == kind_of(gone.element) for at in places)


def list_of(block: Block) -> int:
    """Names the unordered list or the box in a sidebar that a block is in, or is 0."""
    element = block.element
    for _ in range(5):
        if element is None:
            break
        if element[1] in ("ul", "aside"):
            return id(element)
        element = element[0]
    return 0
