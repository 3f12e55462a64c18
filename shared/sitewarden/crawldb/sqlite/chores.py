import sqlite3
from collections.abc import Collection

from sitewarden.crawldb.port.chores import Chores
from sitewarden.crawldb.records.chores import Chore
from sitewarden.sqlite import SqliteFile


def chore_tables(name: str) -> str:
    return f"""
    CREATE TABLE {name} (
        website_id INTEGER PRIMARY KEY, due REAL NOT NULL, asked_at REAL NOT NULL, after TEXT NOT NULL
    );
    CREATE INDEX {name}_due ON {name} (due);
    """


class SqliteChores(Chores):
    def __init__(self, file: SqliteFile, table: str) -> None:
        self._file = file
        self._table = table

    async def ask(self, website_ids: Collection[int], now: float) -> None:
        sql = f"INSERT INTO {self._table} VALUES (?1, ?2, ?2, '') ON CONFLICT DO UPDATE SET asked_at = ?2, after = ''"
        await self._file.write_many(sql, ((website_id, now) for website_id in website_ids))

    async def claim(self, now: float, until: float, website_id: int | None = None) -> Chore | None:
        condition, values = ("due <= ? AND website_id = ?", (now, website_id)) if website_id else ("due <= ?", (now,))
        first = f"SELECT website_id FROM {self._table} WHERE {condition} ORDER BY due LIMIT 1"

        def take(connection: sqlite3.Connection) -> Chore | None:
            sql = f"UPDATE {self._table} SET due = ? WHERE website_id = ({first}) RETURNING website_id, asked_at, after"
            return next((Chore(*row) for row in connection.execute(sql, (until, *values)).fetchall()), None)

        # Nearly always there is none, and reading takes no lock.
        return await self._file.transact(take) if await self._file.read(first, *values) else None

    async def put_off(self, chore: Chore, due: float) -> None:
        sql = f"UPDATE {self._table} SET due = ?4, after = iif(asked_at = ?2, ?3, after) WHERE website_id = ?1"
        await self._file.write(sql, *chore, due)

    async def finish(self, chore: Chore) -> None:
        if not await self._file.write(f"DELETE FROM {self._table} WHERE website_id = ? AND asked_at = ?", *chore[:2]):
            await self.put_off(chore, chore.asked_at)
