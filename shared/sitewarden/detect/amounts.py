"""Which numbers does a text hold, however its language writes them?"""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

_ONE_SPELLING = str.maketrans("٫٬，．’−－–\u00a0\u202f\u2009", ".',.'---   ")
_SCALES = {"k": 10**3, "K": 10**3, "M": 10**6, "千": 10**3, "万": 10**4, "萬": 10**4, "億": 10**8, "亿": 10**8}
_NUMBER = re.compile(
    r"""(?P<minus>(?<![\w.,%-])-[$€£¥₹]?)?
    (?P<digits>(?<!\d)\d{1,3}(?:[ ']\d{3}(?!\d))+(?:[.,]\d+)? | \d+(?:[.,]\d+)* | (?<![\w.])\.\d+)
    (?P<scale>[kKM](?![^\W\d]) | [千万萬億亿])?""",
    re.VERBOSE,
)
_GROUPED = re.compile(r"\d{1,3}(?:([.,])\d{2,3}(?=\1))*[.,]\d{3}")
_MAX_DIGITS = 40


class Amount(NamedTuple):
    value: Decimal
    start: int
    end: int


def amounts(text: str, *, small: bool = False) -> Iterator[Amount]:
    """The numbers in a text, without dates and versions such as 1.2.2027.

    `1.234` and `1,234` can be read two ways. They are thousands unless the caller expects a `small` number.
    """
    held: Amount | None = None
    for match in _NUMBER.finditer(text if text.isascii() else text.translate(_ONE_SPELLING)):
        value = _value(match["digits"], small or match["scale"] is not None or "٫" in text[slice(*match.span())])
        if value is None:
            continue
        value *= _SCALES.get(match["scale"], 1) * (-1 if match["minus"] else 1)
        if held and held.end == match.start() and not text[held.end - 1].isascii() and text[held.end - 1] in _SCALES:
            held = Amount(held.value + value, held.start, match.end())  # 1万2000 is one number.
            continue
        if held:
            yield held
        held = Amount(value, *match.span())
    if held:
        yield held


def _value(digits: str, small: bool) -> Decimal | None:
    if len(digits) > _MAX_DIGITS:
        return None
    bare = digits.replace(" ", "").replace("'", "")
    last = max(bare.rfind("."), bare.rfind(","))
    if last < 0:
        return Decimal(bare)
    mark, whole, fraction = bare[last], bare[:last], bare[last + 1 :]
    if mark in whole:
        return (
            Decimal(bare.replace(mark, "")) if _GROUPED.fullmatch(bare) and len(set(bare) & {".", ","}) == 1 else None
        )
    if not whole.isdecimal() and whole:
        return Decimal(f"{re.sub('[.,]', '', whole)}.{fraction}") if _GROUPED.fullmatch(whole) else None
    if not small and bare == digits and _GROUPED.fullmatch(bare) and int(whole[0]) != 0:
        return Decimal(whole + fraction)
    return Decimal(f"{whole}.{fraction}")
