import sqlite3
from collections.abc import Collection, Sequence

from sitewarden.crawldb.port import Originals
from sitewarden.crawldb.records import NEWEST, Position, microseconds
from sitewarden.crawldb.records.originals import Original, Reproduction
from sitewarden.crawldb.sqlite.chores import SqliteChores, chore_tables
from sitewarden.sqlite import ANY_OF, SqliteFile, listed

TABLES = """
    CREATE TABLE originals (
        id TEXT PRIMARY KEY, customer_id INTEGER NOT NULL, created INTEGER NOT NULL, record TEXT NOT NULL,
        text TEXT NOT NULL
    );
    CREATE INDEX originals_of_customer ON originals (customer_id, id);
    CREATE TABLE reproductions (
        id TEXT PRIMARY KEY, original_id TEXT NOT NULL, website_id INTEGER NOT NULL, page_key TEXT NOT NULL,
        found INTEGER NOT NULL, gone INTEGER NOT NULL, record TEXT NOT NULL
    );
    CREATE INDEX reproductions_newest ON reproductions (original_id, found, id, gone);
    CREATE INDEX reproductions_on_pages ON reproductions (website_id, page_key);
""" + chore_tables("unscreened")


class SqliteOriginals(Originals):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file
        self.chores = SqliteChores(file, "unscreened")

    async def add(self, original: Original, text: str) -> None:
        row = original.id, original.customer_id, microseconds(original.created_at), original.model_dump_json(), text
        # Unlike what was crawled, it cannot be fetched again.
        await self._file.write("INSERT OR IGNORE INTO originals VALUES (?, ?, ?, ?, ?)", *row, durable=True)

    async def ids(self, customer_id: int) -> list[str]:
        rows = await self._file.read("SELECT id FROM originals WHERE customer_id = ? ORDER BY id", customer_id)
        return [original_id for (original_id,) in rows]

    async def of_customer(self, customer_id: int) -> list[Original]:
        sql = "SELECT record FROM originals WHERE customer_id = ? ORDER BY created DESC, id DESC"
        return [Original.model_validate_json(record) for (record,) in await self._file.read(sql, customer_id)]

    async def get(self, original_id: str) -> Original | None:
        rows = await self._file.read("SELECT record FROM originals WHERE id = ?", original_id)
        return Original.model_validate_json(rows[0][0]) if rows else None

    async def texts(self, original_ids: Collection[str]) -> dict[str, str]:
        return dict(await self._file.read(f"SELECT id, text FROM originals WHERE id {ANY_OF}", listed(original_ids)))

    async def delete(self, original_id: str) -> None:
        def delete(connection: sqlite3.Connection) -> None:
            connection.execute("DELETE FROM reproductions WHERE original_id = ?", (original_id,))
            connection.execute("DELETE FROM originals WHERE id = ?", (original_id,))

        await self._file.transact(delete, durable=True)

    async def save_reproductions(self, reproductions: Sequence[Reproduction]) -> None:
        rows = (
            (r.id, r.original_id, r.website_id, r.page_key, microseconds(r.found_at), bool(r.gone_at), record)
            for r in reproductions
            for record in [r.model_dump_json()]
        )
        await self._file.write_many("INSERT OR REPLACE INTO reproductions VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    async def _select(self, condition: str, *values: object) -> list[Reproduction]:
        rows = await self._file.read(f"SELECT record FROM reproductions WHERE {condition}", *values)
        return [Reproduction.model_validate_json(record) for (record,) in rows]

    async def on_pages(self, website_id: int, keys: Collection[str]) -> list[Reproduction]:
        return await self._select(f"website_id = ? AND page_key {ANY_OF}", website_id, listed(keys))

    async def reproductions(self, original_id: str, before: Position | None, limit: int) -> list[Reproduction]:
        before = before or NEWEST
        condition = "original_id = ? AND (found, id) < (?, ?) ORDER BY found DESC, id DESC LIMIT ?"
        return await self._select(condition, original_id, before.microseconds, before.id, limit)

    async def count_reproductions(self, original_ids: Collection[str]) -> dict[str, int]:
        sql = f"SELECT original_id, count(*) FROM reproductions WHERE original_id {ANY_OF} AND NOT gone GROUP BY 1"
        return dict(await self._file.read(sql, listed(original_ids)))
