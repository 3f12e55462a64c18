"""Which parts of a block do the user's `mute` and `matters` rules speak for?

Unlike `ignore`, they take nothing out of the document. So the search for tampering still sees all of it, and an edit
beside a muted part is shown whole.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from sitewarden.detect.claim_forms import parse_claim
from sitewarden.detect.css import is_positional
from sitewarden.detect.document import Block, Document
from sitewarden.detect.grading import Change
from sitewarden.detect.model import Rules
from sitewarden.detect.noise import HOLE, cut
from sitewarden.detect.noise.pair import Extent
from sitewarden.detect.patterns import Budget, Expression
from sitewarden.detect.rules import A_LINK, ALL_OF_IT, mark_of
from sitewarden.detect.sequences import shared_start
from sitewarden.detect.turnover import turnover


class Claim(NamedTuple):
    rule: str
    spans: Sequence[Extent]
    links: Sequence[str]
    is_whole: bool = False


def with_claims(document: Document, rules: Rules) -> Document:
    """The document with its rules, and with marks on the blocks that an `after:` rule stands for."""
    if not rules.claiming:
        return document
    blocks = list(document.blocks)
    for rule in rules.claiming:
        if (form := parse_claim(rule)).kind == "after":
            for at, (before, block) in enumerate(pairwise(blocks[:]), 1):
                if before.text.casefold() == form.value:
                    blocks[at] = block._replace(marked=(*block.marked, (mark_of(rule) + ALL_OF_IT, block.text)))
    return replace(document, blocks=tuple(blocks), mute=rules.mute, matters=rules.matters)


class Claims:
    """Those of one comparison."""

    def __init__(self, old: Document, new: Document) -> None:
        self._documents, self._budget = (old, new), Budget()
        self.of_items = tuple(rule for rule in new.mute if parse_claim(rule).kind == "items")
        """The `mute` rules that are only for what comes and goes."""
        self.mute, self.matters = tuple(rule for rule in new.mute if rule not in self.of_items), new.matters
        self._slipped: set[str] = set()

    def of(self, rules: Sequence[str], block: Block | None, other: Block | None = None) -> list[Claim]:
        """`other` is what it is compared with, which tells two equal parts of it apart."""
        if block is None or not rules:
            return []
        near = shared_start(block.text, other.text) if other else 0
        return [claim for rule in rules if (claim := self._claim(rule, block, near))]

    def _claim(self, rule: str, block: Block, near: int) -> Claim | None:
        form, text = parse_claim(rule), block.text
        spans: list[Extent] = []
        links: list[str] = []
        if form.kind == "items":
            spans = [] if self._item_of(rule, block) is None else [(0, len(text))]
        elif isinstance(pattern := form.pattern, Expression):
            if form.value not in text:
                return None
            groups = range(1, pattern.compiled.groups + 1) or range(1)
            spans = [span for group in groups for span in pattern.spans(text, self._budget, group)]
        elif (pattern and pattern.found_in(text, self._budget)) or (form.kind == "entry" and block.key == form.value):
            spans = [(0, len(text))]
        elif form.kind == "link":
            links = [link for link in block.links if link.startswith(form.value)]
        elif block.marked:
            spans = list(_marked_spans(mark_of(rule), block, near))
            links = [link for mark, link in block.marked if mark == mark_of(rule) + A_LINK]
        if spans and not cut(text, spans).strip(f"{HOLE} "):
            return Claim(rule, [(0, len(text))], block.links, is_whole=True)
        return Claim(rule, spans, links) if spans or links else None

    def _item_of(self, rule: str, block: Block) -> Hashable:
        """What the blocks of one item share. Where items are nested, the innermost counts."""
        if pattern := parse_claim(rule).pattern:
            return id(block) if pattern.found_in(block.text, self._budget) else None
        own = mark_of(rule)
        return next((m for m, _ in reversed(block.marked) if m.startswith(own) and m.endswith(ALL_OF_IT)), None)

    def _items(self, rule: str, document: Document) -> list[list[Block]]:
        items: dict[Hashable, list[Block]] = defaultdict(list)
        for block in document.blocks:
            items[self._item_of(rule, block)].append(block)
        return [blocks for name, blocks in items.items() if name is not None]

    def turned_over(self) -> dict[int, str]:
        """The `items:` rule of each block that came or went with its item, by the block's `id`."""
        return {
            id(block): rule
            for rule in self.of_items
            for block in turnover(*(self._items(rule, each) for each in self._documents))
        }

    def insisting(self, change: Change, *, moved: bool) -> str | None:
        """The `matters` rule whose part differs."""
        old, new = change
        sides = [_parts(self.of(self.matters, block, other), block) for block, other in (change, (new, old))]
        is_displaced = moved or bool(old and new and old.hidden != new.hidden)
        for rule in self.matters:
            was, now = (side.get(rule) for side in sides)
            if was != now or (now and is_displaced):
                return rule
        return None

    def without_muted(self, change: Change) -> tuple[str, Change | None] | None:
        """A `mute` rule that has a part in the change, and what is left of the change without all such parts."""
        old, new = change
        rules = self.mute if old and new else [rule for rule in self.mute if rule not in self._slipped]
        was, now = self.of(rules, old, new), self.of(rules, new, old)
        if not was and not now:
            return None
        wholes = [[claim.rule for claim in claims if claim.is_whole] for claims in (now, was)]
        if (wholes[0] or not new) and (wholes[1] or not old):
            return (wholes[0] or wholes[1])[0], None
        before, after = _parts(was, old), _parts(now, new)
        rule = next((rule for rule in rules if before.get(rule) != after.get(rule)), (now or was)[0].rule)
        return rule, Change(old and _masked(old, was), new and _masked(new, now))

    def mutes_since(self, change: Change) -> bool:
        """For a change whose old side is only remembered, and so has lost its marks."""
        old, new = change
        claims = self.of(self.mute if old and new else (*self.mute, *self.of_items), change.block, old)
        if any(claim.is_whole for claim in claims):
            return True
        if not (old and new and (spans := sorted(span for claim in claims for span in claim.spans))):
            return False
        if old.links != new.links and not any(claim.links for claim in claims):
            return False
        at = 0
        for (_, start), (end, _) in pairwise([(0, 0), *spans]):
            if (at := old.text.find(new.text[start:end], at)) < 0:
                return False
        return old.text.startswith(new.text[: spans[0][0]]) and old.text.endswith(new.text[spans[-1][1] :])

    def note_arrivals(self, changes: Sequence[Change]) -> None:
        """A rule that goes by position slips onto a block that is put in before its own, and must not mute that."""
        for rule in self.mute if any(change.verb != "changed" for change in changes) else ():
            kind = parse_claim(rule).kind
            if kind == "after" or (kind == "marked" and is_positional(rule)):
                had, has = (sum(bool(self.of([rule], block)) for block in each.blocks) for each in self._documents)
                lone = [change for change in changes if change.verb != "changed" and self.of([rule], change.block)]
                if has - had != sum(1 if change.new else -1 for change in lone):
                    self._slipped.add(rule)


def _marked_spans(own: str, block: Block, near: int) -> Iterator[Extent]:
    taken: set[int] = set()
    for mark, part in block.marked:
        if mark in (own, own + ALL_OF_IT):
            places = (
                block.text.find(part, start) for start in (max(0, near - len(part)), 0, max(taken, default=0) + 1)
            )
            if (start := next((at for at in places if at >= 0 and at not in taken), None)) is not None:
                taken.add(start)
                yield start, start + len(part)
            elif mark != own:
                yield 0, len(block.text)


def _parts(claims: Sequence[Claim], block: Block | None) -> Mapping[str, tuple[str, list[str]]]:
    """What each rule speaks for. Spacing is left out, as it moves with the markup."""
    text = block.text if block else ""
    return {
        claim.rule: ("\n".join(text[start:end] for start, end in claim.spans).replace(" ", ""), list(claim.links))
        for claim in claims
    }


def _masked(block: Block, claims: Sequence[Claim]) -> Block:
    muted = {link for claim in claims for link in claim.links}
    text = cut(block.text, [span for claim in claims for span in claim.spans])
    return block._replace(text=text, links=tuple(link for link in block.links if link not in muted))
