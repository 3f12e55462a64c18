"""How do the embedded broker and crawl database share a SQLite file with other processes, off the event loop?"""

import asyncio
import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal, TypeVar

from sitewarden.errors import StoreTooNew

T = TypeVar("T")
Row = tuple[Any, ...]

BUSY_SECONDS = 30


class SqliteFile:
    """One connection on a thread of its own. A call is a whole transaction, so no lock is held across an await."""

    def __init__(self, path: Path | None, synchronous: Literal["NORMAL", "FULL"]) -> None:
        self._path = path
        self._synchronous = synchronous
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sqlite")
        self._connection: sqlite3.Connection | None = None

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            connection = sqlite3.connect(self._path or ":memory:", timeout=BUSY_SECONDS, isolation_level=None)
            connection.execute("PRAGMA journal_mode=WAL")
            connection.execute(f"PRAGMA synchronous={self._synchronous}")
            self._connection = connection
        return self._connection

    async def _call(self, work: Callable[[sqlite3.Connection], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, lambda: work(self._connect()))

    async def read(self, sql: str, *values: object) -> list[Row]:
        return await self._call(lambda connection: connection.execute(sql, values).fetchall())

    async def transact(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def transaction(connection: sqlite3.Connection) -> T:
            with connection:
                # A deferred transaction that reads first fails at once, instead of waiting, if another process wrote.
                connection.execute("BEGIN IMMEDIATE")
                return work(connection)

        return await self._call(transaction)

    async def write(self, sql: str, *values: object) -> int:
        """Returns the number of rows changed."""
        return await self.write_many(sql, [values])

    async def write_many(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        values = list(rows)
        return await self.transact(lambda connection: connection.executemany(sql, values).rowcount) if values else 0

    async def format_version(self) -> int:
        return int((await self.read("PRAGMA user_version"))[0][0])

    async def migrate(self, steps: Sequence[str]) -> None:
        """Apply the scripts that the file has not had. Step n brings it to format version n."""

        def apply(connection: sqlite3.Connection) -> None:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > len(steps):
                raise StoreTooNew(f"{self._path} has format {version}, and this release knows {len(steps)}; upgrade")
            for script in steps[version:]:
                for statement in script.split(";"):
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version={len(steps)}")

        if await self.format_version() != len(steps):
            await self.transact(apply)

    async def close(self) -> None:
        if self._connection is not None:
            await self._call(sqlite3.Connection.close)
        self._thread.shutdown()


ANY_OF = "IN (SELECT value FROM json_each(?))"
"""Takes a list of any length, as one parameter made by `listed`."""


def listed(values: Iterable[str | int]) -> str:
    return json.dumps([*values])
