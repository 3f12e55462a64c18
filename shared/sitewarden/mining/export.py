"""How are tables written as JSON Lines or CSV? A page at a time, so that memory does not grow with their length."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing
from functools import partial

from sitewarden.crawldb import CrawlDb
from sitewarden.mining.extraction import Json, Record
from sitewarden.mining.tables import Skipped, Table
from sitewarden.spreadsheet import csv_line

_ROWS_INLINE = 200


def as_cell(value: Json) -> str:
    """Text stays as it is, nothing is empty, and all else is JSON."""
    if value is None or value in ([], {}):
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _json_line(row: Record) -> str:
    # Some readers end a line at these too.
    line = json.dumps(row, ensure_ascii=False).replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
    return line.replace("\x85", r"\u0085") + "\n"


def _csv_row(columns: Sequence[str], row: Record) -> str:
    return csv_line(as_cell(row.get(column)) for column in columns)


def _written(line: Callable[[Record], str], rows: list[Record]) -> bytes:
    return "".join(map(line, rows)).encode(errors="replace")


class Export:
    def __init__(self, tables: Sequence[Table], *, as_csv: bool) -> None:
        self.rows = 0
        """How many have been written."""
        self._tables = tables
        self._as_csv = as_csv

    async def chunks(self, db: CrawlDb, skipped: Skipped) -> AsyncIterator[bytes]:
        """A CSV file has the columns of all its tables."""
        line: Callable[[Record], str] = _json_line
        if self._as_csv:
            columns = [*dict.fromkeys(column for table in self._tables for column in table.columns)]
            line = partial(_csv_row, columns)
            yield csv_line(columns).encode()
        for table in self._tables:
            async with aclosing(table.rows(db, skipped)) as pages:
                async for rows in pages:
                    self.rows += len(rows)
                    if len(rows) > _ROWS_INLINE:
                        yield await asyncio.to_thread(_written, line, rows)
                    elif rows:
                        yield _written(line, rows)
