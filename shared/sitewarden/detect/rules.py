"""What do the user's `ignore` and `only` rules mean, and which rules cannot be used?"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from sitewarden.detect.claim_forms import MUTABLE_TYPES, marked_by, parse_claim
from sitewarden.detect.conditions import parse_condition
from sitewarden.detect.css import parse_selector
from sitewarden.detect.document import Block, Document, tidy
from sitewarden.detect.findings import fingerprint
from sitewarden.detect.jsonpath import JsonPath, parse_path
from sitewarden.detect.model import Rules
from sitewarden.detect.page_rules import split_rule
from sitewarden.detect.patterns import Budget, Expression, Pattern, Phrase, parse_pattern
from sitewarden.errors import InvalidInput

MAX_RULES = 50
"""In `ignore`, `only` and `alert_when`."""
MAX_CLAIMS = 200
"""In `mute` and in `matters`, which grow by a click."""
MAX_RULE_LENGTH = 1000

MARK = "@"
"""Starts a rule's mark in `Block.marked`. One of the next two may end it; without, it is for a part of the text."""
ALL_OF_IT = "*"
A_LINK = ">"

_PATTERN = ("text:", "regex:")
_PATH = ("json:", "$")
_CONTENT_FACTS = ("price", "availability", "metadata")


def check_rules(rules: Rules) -> None:
    """Raise `InvalidInput` for the first rule that cannot be used."""
    _check_list("ignore", rules.ignore, _check_page_rule)
    _check_list("only", rules.only, _check_page_rule)
    _check_list("alert_when", rules.alert_when, parse_condition)
    _check_list("mute", rules.mute, _check_mute, MAX_CLAIMS)
    _check_list("matters", rules.matters, _check_matters, MAX_CLAIMS)


def _check_list(name: str, strings: Sequence[str], check: Callable[[str], object], limit: int = MAX_RULES) -> None:
    if len(strings) > limit:
        raise InvalidInput(f"there are {len(strings)} {name} rules; the limit is {limit}")
    for rule in strings:
        if len(rule) > MAX_RULE_LENGTH:
            raise InvalidInput(
                f"the {name} rule that starts {rule[:40]!r} has {len(rule)} characters; the limit is {MAX_RULE_LENGTH}"
            )
        try:
            if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in rule):
                raise InvalidInput("it holds bytes that are not text")
            check(rule)
        except InvalidInput as error:
            raise InvalidInput(f"the {name} rule {rule!r} cannot be used: {error}") from None


def _check_mute(rule: str) -> None:
    _check_claim(rule)
    form = parse_claim(split_rule(rule)[1])
    if form.kind == "type" and form.value not in MUTABLE_TYPES:
        raise InvalidInput(f"{form.value} is no ordinary edit, so it cannot be muted")


def _check_matters(rule: str) -> None:
    if parse_claim(split_rule(rule)[1]).kind == "items":
        raise InvalidInput("items: is for mute rules; leave it out, and all that happens to those items matters")
    _check_claim(rule)


def _check_claim(rule: str) -> None:
    if (marked := marked_by(split_rule(rule)[1])) is not None:
        _check_rule(marked)


def _check_page_rule(rule: str) -> None:
    _check_rule(split_rule(rule)[1])


def _check_rule(rule: str) -> None:
    if rule.lstrip().startswith(_PATTERN):
        patterns([rule])
    elif rule.lstrip().startswith(_PATH):
        json_paths([rule])
    else:
        parse_selector(rule)


@lru_cache(maxsize=1024)
def mark_of(rule: str) -> str:
    return MARK + fingerprint(rule)[:12]


def mark_at(rule: str, place: int) -> str:
    """For one of the things that a rule matches. A rule for items must tell them apart."""
    return f"{mark_of(rule)}#{place}#" if parse_claim(rule).kind == "items" else mark_of(rule)


def _is_selector(rule: str) -> bool:
    return not rule.lstrip().startswith(_PATTERN + _PATH)


def selectors(strings: Iterable[str]) -> tuple[str, ...]:
    """The CSS selectors among some rules, as the user wrote them."""
    return tuple(filter(_is_selector, strings))


def json_paths(strings: Iterable[str]) -> list[JsonPath]:
    return [parse_path(rule.lstrip()) for rule in strings if rule.lstrip().startswith(_PATH)]


def patterns(strings: Iterable[str]) -> list[Pattern]:
    return [parse_pattern(rule.lstrip()) for rule in strings if rule.lstrip().startswith(_PATTERN)]


def apply_patterns(document: Document, rules: Rules) -> Document:
    """Apply the text patterns, and note each `only` rule that is for another kind of content as unmatched.

    A phrase stands for each whole block that holds it, an expression for just the text that it matches.
    """
    if not rules.ignore and not rules.only:
        return document
    budget = Budget()
    blocks: Sequence[Block] = document.blocks
    facts = document.facts
    unmatched = [*document.unmatched, *(rule for rule in rules.only if not _fits(rule, document.kind))]
    for pattern in patterns(rules.ignore):
        blocks = [block._replace(text=text) for block in blocks if (text := _without(pattern, block.text, budget))]
        facts = tuple(
            fact._replace(value=value) if fact.kind in _CONTENT_FACTS else fact
            for fact in facts
            if fact.kind not in _CONTENT_FACTS or (value := _without(pattern, fact.value, budget))
        )
    if (wanted := patterns(rules.only)) and document.kind != "binary":
        matched: set[str] = set()
        # Which links stood in a part of a block is not known, so only a whole block keeps them.
        blocks = [
            block if text == block.text else block._replace(text=text, links=())
            for block in blocks
            if (text := _kept(wanted, block.text, budget, matched))
        ]
        facts = tuple(fact for fact in facts if fact.kind not in _CONTENT_FACTS)
        unmatched += [pattern.source for pattern in wanted if pattern.source not in matched]
    return replace(
        document,
        blocks=tuple(blocks),
        facts=facts,
        unmatched=tuple(dict.fromkeys(unmatched)),
        selected=document.selected or bool(wanted),
    )


def _fits(rule: str, kind: str) -> bool:
    if _is_selector(rule):
        return kind == "html"
    return kind in ("json", "xml") if rule.lstrip().startswith(_PATH) else kind != "binary"


def _without(pattern: Pattern, text: str, budget: Budget) -> str:
    if isinstance(pattern, Phrase):
        return "" if pattern.found_in(text, budget) else text
    pieces, at = [], 0
    for start, end in pattern.spans(text, budget):
        pieces.append(text[at:start])
        at = end
    return tidy("".join([*pieces, text[at:]])) if pieces else text


def _kept(wanted: list[Pattern], text: str, budget: Budget, matched: set[str]) -> str:
    spans: list[tuple[int, int]] = []
    for pattern in wanted:
        if isinstance(pattern, Expression):
            found = list(pattern.spans(text, budget))
        else:
            found = [(0, len(text))] if pattern.found_in(text, budget) else []
        if found:
            matched.add(pattern.source)
            spans += found
    pieces, at = [], 0
    for start, end in sorted(spans):
        if end > at:
            pieces.append(f" {text[start:end]}" if start > at else text[at:end])
            at = end
    return tidy("".join(pieces))
