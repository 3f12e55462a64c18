from collections.abc import Collection, Sequence

from sitewarden.crawldb.port.archive import Leftovers
from sitewarden.crawldb.records.archive import Leftover, Subject
from sitewarden.sqlite import ANY_OF, SqliteFile, listed

TABLES = """
    CREATE TABLE leftovers (
        id TEXT PRIMARY KEY, website_id INTEGER NOT NULL, subject TEXT NOT NULL, name TEXT NOT NULL,
        due INTEGER NOT NULL
    );
    CREATE INDEX leftovers_due ON leftovers (website_id, subject, due);
"""


class SqliteLeftovers(Leftovers):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file

    async def add(self, leftovers: Sequence[Leftover]) -> None:
        rows = (
            (leftover.id, leftover.website_id, leftover.subject.value, leftover.name, leftover.due)
            for leftover in leftovers
        )
        await self._file.write_many("INSERT OR IGNORE INTO leftovers VALUES (?, ?, ?, ?, ?)", rows)

    async def due(self, website_id: int, subject: Subject, now: int, limit: int) -> list[Leftover]:
        sql = "SELECT name, due, id FROM leftovers WHERE website_id = ? AND subject = ? AND due <= ? LIMIT ?"
        return [
            Leftover(website_id, subject, *row)
            for row in await self._file.read(sql, website_id, subject.value, now, limit)
        ]

    async def waiting(self, website_ids: Collection[int]) -> set[int]:
        sql = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM leftovers WHERE website_id = value)"
        return {website_id for (website_id,) in await self._file.read(sql, listed(website_ids))}

    async def drop(self, leftovers: Sequence[Leftover]) -> None:
        if leftovers:
            await self._file.write(
                f"DELETE FROM leftovers WHERE id {ANY_OF}", listed(leftover.id for leftover in leftovers)
            )
