"""The crawl database in one SQLite file."""

import sqlite3
from pathlib import Path

from sitewarden.crawldb.port import CrawlDb
from sitewarden.crawldb.port.snapshots import Bucket
from sitewarden.crawldb.sqlite.activity import SqliteActivity
from sitewarden.crawldb.sqlite.archive import SqliteArchive
from sitewarden.crawldb.sqlite.changes import SqliteChanges
from sitewarden.crawldb.sqlite.domains import SqliteDomains
from sitewarden.crawldb.sqlite.frontier import SqliteFrontier
from sitewarden.crawldb.sqlite.inventory import SqliteInventory
from sitewarden.crawldb.sqlite.originals import SqliteOriginals
from sitewarden.crawldb.sqlite.pages import SqlitePages
from sitewarden.crawldb.sqlite.ranks import SqliteRanks
from sitewarden.crawldb.sqlite.runs import SqliteRuns
from sitewarden.crawldb.sqlite.schema import FORMATS
from sitewarden.crawldb.sqlite.search import SqliteSearch
from sitewarden.crawldb.sqlite.snapshots import SqliteSnapshots
from sitewarden.crawldb.version import check_format
from sitewarden.sqlite import SqliteFile

_OF_WEBSITES = (
    "SELECT tables.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns"
    " WHERE tables.type = 'table' AND columns.name = 'website_id'"
)


class SqliteCrawlDb(CrawlDb):
    def __init__(self, path: Path, bucket: Bucket | None = None) -> None:
        # No write here is durable: work that a power cut undoes is done again.
        self._file = SqliteFile(path)
        self.runs = SqliteRuns(self._file)
        self.frontier = SqliteFrontier(self._file)
        self.domains = SqliteDomains(self._file)
        self.pages = SqlitePages(self._file)
        self.snapshots = SqliteSnapshots(self._file, bucket)
        self.changes = SqliteChanges(self._file)
        self.inventory = SqliteInventory(self._file)
        self.activity = SqliteActivity(self._file)
        self.archive = SqliteArchive(self._file)
        self.originals = SqliteOriginals(self._file)
        self.ranks = SqliteRanks(self._file)
        self.search = SqliteSearch(self._file)

    async def migrate(self) -> None:
        await self._file.migrate(FORMATS)

    async def ping(self) -> None:
        check_format(await self._file.format_version())

    async def close(self) -> None:
        await self._file.close()

    async def purge(self, website_id: int) -> None:
        def delete(connection: sqlite3.Connection) -> None:
            of_runs = "DELETE FROM frontier WHERE run_id IN (SELECT id FROM runs WHERE website_id = ?)"
            connection.execute(of_runs, (website_id,))
            for (table,) in connection.execute(_OF_WEBSITES).fetchall():
                connection.execute(f"DELETE FROM {table} WHERE website_id = ?", (website_id,))

        await self.snapshots.purge_objects(website_id)
        await self._file.transact(delete)
