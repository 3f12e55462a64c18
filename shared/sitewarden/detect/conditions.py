"""Has what the user is waiting for just happened?"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from sitewarden.detect.amounts import amounts
from sitewarden.detect.document import Block, Document
from sitewarden.detect.model import MAX_FINDING_TEXT, Finding, Rules
from sitewarden.detect.patterns import Budget, Expression, Pattern, Phrase, parse_pattern
from sitewarden.errors import InvalidInput
from sitewarden.severity import Severity

_THRESHOLD = re.compile(r"\s*(-?[0-9]{1,30}(?:\.[0-9]{1,30})?)(?:\s+((?:text|regex):.*))?\s*", re.DOTALL)
_QUIETENED = "On this website, only its conditions raise an alert for such an edit."
_ORDINARY = ("text_", "title_", "link_", "image_", "price_", "availability_", "metadata_", "content_", "control_")
_PRODUCT_FACTS = ("price", "availability")


@dataclass(frozen=True, slots=True)
class _Presence:
    source: str
    pattern: Pattern
    wanted: bool

    def findings(self, old: Document, new: Document, budget: Budget) -> Iterator[Finding]:
        before, after = self._holder(old, budget), self._holder(new, budget)
        if self.wanted and after and not before:
            yield _met(self.source, after.region, None, after.text, "The text has appeared")
        elif not self.wanted and before and not after:
            yield _met(self.source, before.region, before.text, None, "The text has disappeared")

    def _holder(self, document: Document, budget: Budget) -> Block | None:
        blocks = (*document.blocks, *_product_lines(document))
        return next((block for block in blocks if self.pattern.found_in(block.text, budget)), None)


class _Reading(NamedTuple):
    value: Decimal
    block: Block


@dataclass(frozen=True, slots=True)
class _Threshold:
    source: str
    side: str
    limit: Decimal
    pattern: Pattern | None

    def findings(self, old: Document, new: Document, budget: Budget) -> Iterator[Finding]:
        before, after = list(self._readings(old, budget)), list(self._readings(new, budget))
        if before and not after:
            reason = f"The condition {self.source!r} no longer finds a number, so it cannot be met."
            block = before[0].block
            yield Finding("condition_unmatched", Severity.MEDIUM, block.region, _cut(block.text), None, reason)
        # A number with a key is followed by it. The others cannot be told apart, so one more must be past the limit.
        was_past = [reading for reading in before if self._past(reading)]
        is_past = [reading for reading in after if self._past(reading)]
        gained = Counter(r.block.key for r in is_past) - Counter(r.block.key for r in was_past)
        known, current = {r.block.text for r in was_past}, {r.block.text for r in after}
        earlier = {
            r.block.key: r.block.text for r in reversed(before) if not self._past(r) and r.block.text not in current
        }
        for value, block in sorted(is_past, key=lambda reading: reading.block.text in known):
            if gained.pop(block.key, 0):
                what = f"The number is now {value:f}, which is {self.side} {self.limit:f}"
                yield _met(self.source, block.region, earlier.get(block.key), block.text, what)

    def _past(self, reading: _Reading) -> bool:
        return reading.value < self.limit if self.side == "below" else reading.value > self.limit

    def _readings(self, document: Document, budget: Budget) -> Iterator[_Reading]:
        prices = [
            _Reading(price, Block(f"{fact.key}: {fact.value}", fact.region, f"price {fact.key}"))
            for fact in document.facts
            if fact.kind == "price" and (price := self._first(fact.value, exact=True)) is not None
        ]
        if self.pattern is None and prices and not document.selected:
            yield from prices
            return
        for index, block in enumerate(document.blocks):
            if isinstance(self.pattern, Expression):
                group = min(self.pattern.compiled.groups, 1)
                spans = self.pattern.spans(block.text, budget, group)
                values = [self._first(block.text[start:end], exact=_is_typed(document, block)) for start, end in spans]
                yield from (_Reading(value, block) for value in values if value is not None)
            elif (self.pattern is None or self.pattern.found_in(block.text, budget)) and (
                reading := self._beside(self.pattern, document, index)
            ):
                yield reading

    def _beside(self, label: Phrase | None, document: Document, index: int) -> _Reading | None:
        """The first number after the label, else the last before it, else the first of the next block."""
        block = document.blocks[index]
        text = _without_path(document, block)
        folded = text.casefold()
        at = folded.find(label.folded) if label else -1
        if label is None or at < 0:
            value = self._first(text, exact=_is_typed(document, block))
            return None if value is None else _Reading(value, block)
        # Folding loses the difference between 5M and 5m, so the text itself is cut unless folding moved its offsets.
        text = text if len(text) == len(folded) else folded
        if (value := self._first(text[at + len(label.folded) :])) is not None:
            return _Reading(value, block)
        if earlier := list(amounts(text[:at], small=self._small)):
            return _Reading(earlier[-1].value, block)
        for following in document.blocks[index + 1 : index + 2]:
            if not following.key and (value := self._first(following.text)) is not None:
                return _Reading(value, following._replace(text=f"{block.text} {following.text}"))
        return None

    @property
    def _small(self) -> bool:
        """Whoever writes `below:1.80` expects 1.859 to be a price of petrol, and not nearly two thousand."""
        return "." in str(self.limit) and abs(self.limit) < 100

    def _first(self, text: str, *, exact: bool = False) -> Decimal | None:
        return next((amount.value for amount in amounts(text, small=exact or self._small)), None)


def _without_path(document: Document, block: Block) -> str:
    if document.kind not in ("json", "xml"):
        return block.text
    # A rule may have cut the path off already.
    return block.text.removeprefix(f"{block.key}: ") if block.key else block.text.split("[]: ", 1)[-1]


def _is_typed(document: Document, block: Block) -> bool:
    """A value that is a bare number to a program has a decimal point and no grouping."""
    return document.kind in ("json", "xml") and bool(re.fullmatch(r"-?[0-9.]+", _without_path(document, block)))


def _as_shown(document: Document) -> Document:
    """Shops keep both "In stock" and "Sold out" in the page, and hide one of them."""
    return replace(document, blocks=tuple(block for block in document.blocks if not block.hidden))


def _product_lines(document: Document) -> list[Block]:
    return [Block(f"{fact.key}: {fact.value}", fact.region) for fact in document.facts if fact.kind in _PRODUCT_FACTS]


def _cut(text: str | None) -> str | None:
    return text and text[:MAX_FINDING_TEXT]


def _met(source: str, region: str, old: str | None, new: str | None, what: str) -> Finding:
    reason = f"{what}, so the condition {source!r} is met."
    return Finding("condition_met", Severity.MEDIUM, region, _cut(old), _cut(new), reason, repr((source, old, new)))


@lru_cache(maxsize=256)
def parse_condition(source: str) -> _Presence | _Threshold:
    verb, colon, rest = source.strip().partition(":")
    if colon and verb in ("appears", "disappears"):
        return _Presence(source, parse_pattern(rest.lstrip()), verb == "appears")
    if colon and verb in ("above", "below"):
        if not (parts := _THRESHOLD.fullmatch(rest)):
            raise InvalidInput(
                f"write the number with digits and a decimal point only, then text: or regex: to say where it is, "
                f"as in '{verb}:1299.50 text:Price'"
            )
        return _Threshold(source, verb, Decimal(parts[1]), parse_pattern(parts[2]) if parts[2] else None)
    raise InvalidInput("a condition starts with appears:, disappears:, above: or below:")


def condition_findings(old: Document, new: Document, rules: Rules) -> list[Finding]:
    """What became true between two documents. A condition that stays true gives nothing more."""
    budget, old, new = Budget(), _as_shown(old), _as_shown(new)
    conditions = map(parse_condition, dict.fromkeys(rules.alert_when))
    return [finding for condition in conditions for finding in condition.findings(old, new, budget)]


def apply_conditions(old: Document, new: Document, rules: Rules, findings: Sequence[Finding]) -> list[Finding]:
    """The conditions that were just met, then the page's other findings with the ordinary edits lowered to `info`.

    Whoever waits for a price does not want every other edit, but still wants to hear of tampering and of trouble.
    """
    if not rules.alert_when:
        return list(findings)
    return [*condition_findings(old, new, rules), *map(_quieten, findings)]


def _quieten(finding: Finding) -> Finding:
    if finding.matters:
        return finding
    if finding.severity not in (Severity.LOW, Severity.MEDIUM) or not finding.type.startswith(_ORDINARY):
        return finding
    return replace(finding, severity=Severity.INFO, reason=f"{finding.reason} {_QUIETENED}")


def is_quietened(finding: Finding) -> bool:
    """It is a real edit, which would have alerted but for the website's conditions."""
    return finding.reason.endswith(_QUIETENED)
