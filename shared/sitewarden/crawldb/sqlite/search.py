from sitewarden.crawldb.port.search import Search
from sitewarden.crawldb.records.search import Listed, Replica
from sitewarden.sqlite import SqliteFile

TABLES = """
    CREATE INDEX pages_for_index ON pages (listed_at, website_id, key) WHERE listed_at > 0;
    CREATE TABLE replicas (url TEXT PRIMARY KEY, record TEXT NOT NULL);
"""

_LISTED = (
    "SELECT listed_at, website_id, key FROM pages INDEXED BY pages_for_index"
    " WHERE (listed_at, website_id, key) > (?, ?, ?) AND listed_at > 0 ORDER BY listed_at, website_id, key LIMIT ?"
)


class SqliteSearch(Search):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file

    async def listed(self, after: Listed, limit: int) -> list[Listed]:
        return [Listed(*row) for row in await self._file.read(_LISTED, *after, limit)]

    async def report(self, replica: Replica) -> None:
        await self._file.write("REPLACE INTO replicas VALUES (?, ?)", replica.url, replica.model_dump_json())

    async def withdraw(self, url: str) -> None:
        await self._file.write("DELETE FROM replicas WHERE url = ?", url)

    async def replicas(self) -> list[Replica]:
        return [
            Replica.model_validate_json(record) for (record,) in await self._file.read("SELECT record FROM replicas")
        ]
