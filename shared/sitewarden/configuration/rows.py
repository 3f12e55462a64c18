"""How is a text cut into rows and cells, and what looks like a URL among them?"""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from sitewarden.configuration.limits import Allowance

MAX_STRAY_QUOTES = 1000

_URL = re.compile(
    r"[a-z][a-z0-9+.-]*://\S.*|(?:localhost|[0-9]+(?:\.[0-9]+){3}|(?:[\w-]{1,63}\.){1,20}[^\W\d_][\w-]+\.?)"
    r"(?::[0-9]+)?(?:[/?#]\S*)?|[\w-]+:[0-9]{2,5}/\S*",
    re.IGNORECASE,
)
_MAX_LINES_OF_A_ROW = 200


class Row(NamedTuple):
    line: int
    cells: list[str]
    broken: bool = False
    """One of its quotes is never closed."""


def looks_like_url(cell: str) -> bool:
    return _URL.fullmatch(cell[:300]) is not None


def rows_of(lines: Sequence[str], separator: str, start: int = 0) -> Iterator[Row]:
    """Without the empty ones. A stray quote spoils its own row, and not those after it."""
    at, strays = start, Allowance(MAX_STRAY_QUOTES, "quotes that are not closed")
    while at < len(lines):
        line, length = lines[at], 1
        cells = _cells([line], separator, strict=True) if '"' in line else line.split(separator)
        if cells is None and line.count('"') % 2 == 0:
            # Typed by hand, a quoted cell may have spaces after it, which only the lenient reading takes.
            cells = _cells([line], separator, strict=False)
        elif cells is None:
            cells, length = _over_lines(lines[at : at + _MAX_LINES_OF_A_ROW], separator)
        strays.spend(cells is None)
        row = Row(at + 1, [cell.strip() for cell in cells or line.split(separator)], broken=cells is None)
        if any(row.cells):
            yield row
        at += length


def _cells(lines: Sequence[str], separator: str, *, strict: bool) -> list[str] | None:
    try:
        return next(csv.reader(["\n".join(lines)], delimiter=separator, skipinitialspace=True, strict=strict))
    except csv.Error:
        return None


def _over_lines(lines: Sequence[str], separator: str) -> tuple[list[str] | None, int]:
    """The row with a line break in a cell, and how many lines it takes."""
    quotes = accumulate(line.count('"') for line in lines)
    length = next((number for number, so_far in enumerate(quotes, 1) if so_far % 2 == 0), 0)
    # Two stray quotes would swallow the rows between them.
    like_first = ("://" in line and line.count(separator) == lines[0].count(separator) for line in lines[1:length])
    if not length or any(like_first) or (cells := _cells(lines[:length], separator, strict=True)) is None:
        return None, 1
    return cells, length
