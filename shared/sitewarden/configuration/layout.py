"""Is a text a table? With which separator, where does its data start, and what does each column hold?"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from sitewarden.configuration.columns import SITE, Column, column_named
from sitewarden.configuration.frequencies import seconds_in
from sitewarden.configuration.rows import Row, looks_like_url, rows_of
from sitewarden.errors import InvalidInput

MAX_COLUMNS = 200

_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=(.)"?[\t;,]*', re.IGNORECASE)
_SAMPLE_ROWS = 100
_SAMPLE_LINE = 20_000
# What follows a comma inside a URL seldom looks like this.
_WORDS = re.compile(r"[^\W\d_][^=/&%]*|[^=/&%]* [^=/&%]*")


@dataclass(frozen=True, slots=True)
class Layout:
    separator: str
    start: int
    """The index of the first line after a `sep=` line."""
    header: Row | None
    columns: dict[int, Column]


def layout_of(lines: Sequence[str]) -> Layout | None:
    """None for a plain list."""
    declared = _DECLARED.fullmatch(lines[0].strip(" "))
    start, separators = (1, declared[1]) if declared and declared[1] not in '" ' else (0, _SEPARATORS)
    head = [line[:_SAMPLE_LINE] for line in lines[:1000]]
    samples = {separator: list(islice(rows_of(head, separator, start), _SAMPLE_ROWS)) for separator in separators}
    headers = [(*_header(rows), separator) for separator, rows in samples.items()]
    (known, width), header, separator = max(headers, key=lambda found: found[0])
    if header and known and width > 1:
        if any(header.cells[MAX_COLUMNS:]):
            raise InvalidInput(f"line {header.line}: there are more columns than the limit of {MAX_COLUMNS}")
        body = [row for row in samples[separator] if row.line > header.line]
        return Layout(separator, start, header, _named_columns(header, body))
    for separator, rows in samples.items():
        body = [row for row in rows if not row.cells[0].startswith("#") and any(map(looks_like_url, row.cells))]
        if body and (start or 2 * sum(_is_tabular(row, head[row.line - 1], separator) for row in body) > len(body)):
            return Layout(separator, start, None, _guessed_columns(body))
    return None


def _header(rows: Sequence[Row]) -> tuple[tuple[int, int], Row | None]:
    """Of the rows before the first URL, the last of those that name the most fields; with that count and its width."""
    best: tuple[tuple[int, int], Row | None] = ((0, 0), None)
    for row in rows:
        if any(map(looks_like_url, row.cells[:MAX_COLUMNS])) and not row.cells[0].startswith("#"):
            if best[1] and best[0][1] > 1:
                break
            continue
        known = sum(column_named(cell) is not None for cell in row.cells[:MAX_COLUMNS])
        # A comment with a comma in it is no header, unless it is all headings.
        is_comment = row.cells[0].startswith("# ") and known < len(row.cells)
        if known and not is_comment and (score := (known, len(row.cells))) >= best[0]:
            best = score, row
    if best[1] and sum(any(map(looks_like_url, row.cells)) for row in rows if row.line < best[1].line) > 1:
        return (0, 0), None
    return best


def _is_tabular(row: Row, line: str, separator: str) -> bool:
    first, *others = row.cells
    if not others or (looks_like_url(first) and " " in first):
        return False
    if separator == "\t" or not looks_like_url(first) or line.startswith('"') or f"{separator} " in line:
        return True
    if "?" in first and not any(" " in cell or seconds_in(cell) for cell in others):
        return False
    return all(not cell or _WORDS.fullmatch(cell[:200]) or seconds_in(cell) for cell in others)


def _share(body: Sequence[Row], index: int, fits: Callable[[str], object]) -> float:
    cells = [row.cells[index] for row in body if index < len(row.cells) and row.cells[index]]
    return sum(bool(fits(cell)) for cell in cells) / len(cells) if cells else 0


def _url_column(body: Sequence[Row], among: Sequence[int]) -> int:
    def likeness(index: int) -> int:
        cells = [row.cells[index] for row in body if index < len(row.cells)]
        return sum(looks_like_url(cell) + cell.lower().startswith("http") for cell in cells)

    return max(among, key=likeness)


def _named_columns(header: Row, body: Sequence[Row]) -> dict[int, Column]:
    named = {index: column for index, cell in enumerate(header.cells[:MAX_COLUMNS]) if (column := column_named(cell))}
    urls = [index for index, column in named.items() if column.field == "url"]
    sites = [index for index, column in named.items() if column.field == SITE]
    others = [index for index in range(min(len(header.cells), MAX_COLUMNS)) if index not in named]
    likely = [index for index in sites + others if _share(body, index, looks_like_url) > 0.5]
    if not (among := urls or [index for index in sites if index in likely] or likely or sites):
        raise InvalidInput(f"line {header.line}: no column holds URLs; give that column the heading URL")
    columns = {_url_column(body, among): Column("url")}
    spare = {index: Column("name") for index in sites if index not in columns}
    for index, column in [*named.items(), *spare.items()]:
        if column.field != SITE and all(column.field != other.field for other in columns.values()):
            columns[index] = column
    return columns


def _guessed_columns(body: Sequence[Row]) -> dict[int, Column]:
    indexes = range(min(max(len(row.cells) for row in body), MAX_COLUMNS))
    columns = {_url_column(body, indexes): Column("url")}
    tests: dict[str, Callable[[str], object]] = {
        "frequency": lambda cell: seconds_in(cell) or cell.casefold() in ("manual", "adaptive") or "* *" in cell,
        "name": lambda cell: not looks_like_url(cell) and re.search(r"[^\W\d_]", cell),
    }
    for field, fits in tests.items():
        found = (index for index in indexes if index not in columns and _share(body, index, fits) > 0.5)
        if (index := next(found, None)) is not None:
            columns[index] = Column(field)
    return columns
