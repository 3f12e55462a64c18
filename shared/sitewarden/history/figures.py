"""Which numbers does a document hold, and by what is each known again in the page's next snapshot?"""

import re
from collections.abc import Iterator
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple

from sitewarden.detect.amounts import amounts
from sitewarden.detect.document import Block, Document
from sitewarden.detect.noise.mentions import find_mentions
from sitewarden.detect.surroundings import Surroundings
from sitewarden.history.owners import NAME, UNIT, Owners, is_a_name

MAX_BLOCK_TEXT = 2000

_STRUCK = re.compile(r"\[struck out: [^\]]*\]")
_UNIT_BEFORE = re.compile(rf"(?![%°])(?:{UNIT})(?=\s?$)")
_UNIT_AFTER = re.compile(rf"\s?({UNIT})")
_WORD = re.compile(r"[^\W\d_]+")
_DIGIT = re.compile(r"\d")
_IN_A_CODE = re.compile(r"[A-Za-z#_]-?$")
_TYPED = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]{1,30})?")


class Source(IntEnum):
    """The more likely to be wanted, the earlier."""

    PRODUCT = 0
    PRICE = 1
    VALUE = 2
    TEXT = 3
    MARGIN = 4


class Figure(NamedTuple):
    name: tuple[str, ...]
    """What stands round it. Several figures may share one."""
    label: str
    unit: str
    source: Source
    text: str
    value: Decimal
    small: Decimal
    """Its value if `1.234` or `1,234` has a decimal mark. For other spellings it is the same."""
    owners: tuple[str, ...] = ()
    """The heading and the line that it belongs to, which tell figures of one name apart."""


def figures_of(document: Document) -> Iterator[Figure]:
    for fact in document.facts:
        if fact.kind == "price" and (amount := next(amounts(fact.value, small=True), None)):
            bound, unit = fact.value[: amount.start].strip(), fact.value[amount.end :].strip()
            label = " ".join(filter(None, (fact.key or "Price", bound and f"({bound})")))
            yield Figure((fact.key, bound, unit), label, unit, Source.PRODUCT, fact.value, amount.value, amount.value)
    blocks = [block for block in document.blocks if not block.hidden and block.tag != "img"]
    around, owners, language = Surroundings(blocks), Owners(blocks), document.language
    for at, block in enumerate(blocks):
        if len(block.text) > MAX_BLOCK_TEXT or not _DIGIT.search(block.text):
            continue
        if document.kind in ("json", "xml"):
            yield from _in_value(block)
            continue
        text, named = _STRUCK.sub("", block.text), owners.of(at)
        source = Source.TEXT if block.region in ("main", "form") else Source.MARGIN
        if " | " in text:
            found = _in_row(text.split(" | "), around.columns(block), language, source)
        elif _WORD.search(_UNIT_AFTER.sub("", text)):
            found = _in_text(text, language, (block.region,), "", source)
        else:
            caption = next((name for name in (around.label(at), *named) if is_a_name(name)), "")
            found = _in_text(text, language, (block.region,), caption[:80], source)
        yield from (figure._replace(owners=named) for figure in found)


def _in_value(block: Block) -> Iterator[Figure]:
    path = block.key or block.text.partition("[]: ")[0] + "[]"
    text = block.text.removeprefix(f"{path}: ").strip('"')
    if _TYPED.fullmatch(text):
        yield Figure((path,), path, "", Source.VALUE, text, Decimal(text), Decimal(text))
    else:
        yield from _in_text(text, "", (path,), path, Source.TEXT)


def _in_row(cells: list[str], columns: tuple[str, ...], language: str, source: Source) -> Iterator[Figure]:
    """A row goes by its first cell with a word in it, since a tick box or a rank may come before that."""
    named = next((at for at, cell in enumerate(cells) if NAME.search(cell)), 0)
    row = cells[named]
    for at, cell in enumerate(cells):
        if at == named:
            yield from _in_text(cell, language, ("row",), "", Source.MARGIN)
            continue
        column = columns[at].strip() if len(columns) == len(cells) else f"column {at + 1}" * (len(cells) > 2)
        yield from _in_text(cell, language, (row, column), f"{row[:80]}: {column}".removesuffix(": "), source)


def _in_text(text: str, language: str, place: tuple[str, ...], label: str, source: Source) -> Iterator[Figure]:
    if not (found := list(amounts(text))):
        return
    dates = find_mentions(text, language)
    small = {amount.start: amount.value for amount in amounts(text, small=True)}
    for number, (value, start, end) in enumerate(found):
        before = text[found[number - 1].end if number else 0 : start]
        after = text[end : found[number + 1].start if number + 1 < len(found) else None]
        ahead, behind = _UNIT_BEFORE.search(before[-8:]), _UNIT_AFTER.match(after)
        unit = ahead[0] if ahead else behind[1] if behind else ""
        if not unit and (_IN_A_CODE.search(before[-2:]) or any(d.start < end and start < d.end for d in dates)):
            continue
        words = _WORD.findall(before.lower())[-3:]
        # Only the start of the word after it, since "1 seat" becomes "2 seats".
        following = "" if unit or not (word := _WORD.search(after[:12].lower())) else word[0][:4]
        is_price = bool(unit) and unit[0] not in "%°" and source is not Source.MARGIN
        yield Figure(
            (*place, *words, unit, following),
            label or f"{_last_words(before)}…{_last_words(after[::-1])[::-1]}".strip(),
            unit,
            Source.PRICE if is_price else source,
            text[start:end],
            value,
            small.get(start, value),
        )


def _last_words(text: str) -> str:
    return text if len(text) <= 40 else text[-40:].split(" ", 1)[-1]
