from sitewarden.crawldb.port import Domains
from sitewarden.crawldb.records import Domain
from sitewarden.sqlite import SqliteFile

TABLES = """
    CREATE TABLE domains (name TEXT PRIMARY KEY, version INTEGER NOT NULL, record TEXT NOT NULL);
"""


class SqliteDomains(Domains):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file

    async def get(self, name: str) -> Domain:
        rows = await self._file.read("SELECT record FROM domains WHERE name = ?", name)
        return Domain.model_validate_json(rows[0][0]) if rows else Domain(name=name)

    async def swap(self, domain: Domain) -> bool:
        swapped = await self._file.write(
            "INSERT INTO domains VALUES (?1, ?2, ?3)"
            " ON CONFLICT DO UPDATE SET version = ?2, record = ?3 WHERE version = ?2 - 1",
            *(domain.name, domain.version, domain.model_dump_json()),
        )
        return swapped == 1
