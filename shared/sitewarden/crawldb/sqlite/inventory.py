from collections.abc import Collection

from sitewarden.crawldb.port.inventory import MAX_INVENTORY, Inventory
from sitewarden.sqlite import SqliteFile

TABLES = """
    CREATE TABLE inventory (
        website_id INTEGER NOT NULL, item TEXT NOT NULL, run_id TEXT NOT NULL, PRIMARY KEY (website_id, item)
    );
"""


class SqliteInventory(Inventory):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file

    async def seen(self, website_id: int, except_run: str) -> frozenset[str]:
        sql = "SELECT item FROM inventory WHERE website_id = ? AND run_id != ? LIMIT ?"
        return frozenset(item for (item,) in await self._file.read(sql, website_id, except_run, MAX_INVENTORY))

    async def add(self, website_id: int, run_id: str, items: Collection[str]) -> None:
        rows = ((website_id, item, run_id) for item in items)
        await self._file.write_many("INSERT OR IGNORE INTO inventory VALUES (?, ?, ?)", rows)
