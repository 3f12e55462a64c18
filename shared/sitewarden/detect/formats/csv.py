"""CSV with any usual separator, by row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from sitewarden.detect.document import Block, Document, tidy
from sitewarden.detect.formats.body import Body
from sitewarden.detect.formats.limits import MAX_CELLS, MAX_ITEMS, check_limit, collect
from sitewarden.detect.model import Rules

_SEPARATORS = "\t;|,"  # Where two fit equally, the first wins: commas also stand in numbers.
_SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 65_536
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n')
_MAY_BE_A_TABLE = ("", "text/plain", "application/octet-stream", "binary/octet-stream", "application/vnd.ms-excel")


def read_csv(body: Body, rules: Rules) -> Document | None:
    declared = body.media_type.endswith(("csv", "separated-values", "tsv"))
    declared |= body.url.partition("?")[0].lower().endswith((".csv", ".tsv"))
    if not declared and body.media_type not in _MAY_BE_A_TABLE:
        return None
    text = body.text
    hint = _EXCEL_HINT.match(text)
    try:
        separator = hint[1] if hint and hint[1] in _SEPARATORS else _separator(text[:_SAMPLE_CHARACTERS], declared)
        if separator is None:
            return None
        check_limit(text.count("\n"), MAX_ITEMS, "lines")
        check_limit(text.count(separator), MAX_CELLS, "cells")
        rows = _rows(text[hint.end() :] if hint else text, separator)
        return Document("csv", collect(Block(tidy(" | ".join(cells))) for cells in _trimmed(rows)))
    except csv.Error:  # A cell past the module's limit of 128 KB, most often after a quote that is never closed.
        return None


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _trimmed(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    """Spreadsheets pad a table with empty rows and columns."""
    for row in rows:
        cells = [tidy(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield cells


def _separator(sample: str, declared: bool) -> str | None:
    """The one that cuts most rows into the same number of cells. `csv.Sniffer` fails on a title above the header."""
    best, best_score = "," if declared else None, 0.0
    for separator in _SEPARATORS:
        rows = [row for row in islice(_rows(sample, separator), _SAMPLE_ROWS) if any(map(str.strip, row))]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            continue
        count = max(widths.values())
        score = count / len(rows)
        if score > best_score and (declared or _is_table(sample, separator, rows, count)):
            best, best_score = separator, score
    return best


def _is_table(sample: str, separator: str, rows: list[list[str]], alike: int) -> bool:
    """Prose and code have commas, semicolons and tabs too, but unevenly, before a space or at the ends of a line."""
    if alike < 2 or alike * 2 <= len(rows):
        return False
    if sum(sum(map(bool, row)) > 1 for row in rows) * 2 <= len(rows):
        return False
    is_spaced = sample.count(f"{separator} ") * 2 > sample.count(separator)
    return not is_spaced or (alike > 2 and alike >= 0.9 * len(rows))
