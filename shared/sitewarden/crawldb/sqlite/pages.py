import sqlite3
from collections.abc import Collection, Sequence

from sitewarden.crawldb.port import MAX_INVENTORY, Pages
from sitewarden.crawldb.records import Page, Standing
from sitewarden.sqlite import ANY_OF, SqliteFile, listed

_SWAP = (
    "INSERT INTO pages VALUES (?1, ?2, ?3, ?4, ?5)"
    " ON CONFLICT DO UPDATE SET version = ?3, standing = ?4, record = ?5 WHERE version = ?3 - 1"
)


class SqlitePages(Pages):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file

    async def get_many(self, website_id: int, keys: Collection[str]) -> dict[str, Page]:
        sql = f"SELECT key, record FROM pages WHERE website_id = ? AND key {ANY_OF}"
        return {key: Page.unpack(record) for key, record in await self._file.read(sql, website_id, listed(keys))}

    async def page(self, website_id: int, after: str, limit: int) -> list[Page]:
        sql = "SELECT record FROM pages WHERE website_id = ? AND key > ? ORDER BY key LIMIT ?"
        return [Page.unpack(record) for (record,) in await self._file.read(sql, website_id, after, limit)]

    async def standings(self, website_id: int, keys: Collection[str]) -> dict[str, Standing]:
        sql = f"SELECT key, standing FROM pages WHERE website_id = ? AND key {ANY_OF}"
        return {key: Standing(standing) for key, standing in await self._file.read(sql, website_id, listed(keys))}

    async def swap_many(self, pages: Sequence[Page]) -> set[str]:
        rows = [(page.website_id, page.key, page.version, page.standing.value, page.pack()) for page in pages]

        def swap(connection: sqlite3.Connection) -> set[str]:
            return {row[1] for row in rows if connection.execute(_SWAP, row).rowcount}

        return await self._file.transact(swap) if rows else set()

    async def inventory(self, website_id: int, except_run: str) -> frozenset[str]:
        sql = "SELECT item FROM inventory WHERE website_id = ? AND run_id != ? LIMIT ?"
        return frozenset(item for (item,) in await self._file.read(sql, website_id, except_run, MAX_INVENTORY))

    async def add_inventory(self, website_id: int, run_id: str, items: Collection[str]) -> None:
        rows = ((website_id, item, run_id) for item in items)
        await self._file.write_many("INSERT OR IGNORE INTO inventory VALUES (?, ?, ?)", rows)
