from collections.abc import Collection, Sequence
from datetime import datetime

from sitewarden.crawldb.bodies import BodyKeeping
from sitewarden.crawldb.port.snapshots import Bucket
from sitewarden.crawldb.records import NEWEST, Body, Snapshot, microseconds
from sitewarden.crawldb.sqlite.leftovers import SqliteLeftovers
from sitewarden.sqlite import ANY_OF, SqliteFile, listed

TABLES = """
    CREATE TABLE bodies (
        id TEXT PRIMARY KEY, website_id INTEGER NOT NULL, stored INTEGER NOT NULL, object TEXT NOT NULL,
        compressed BLOB NOT NULL
    );
    CREATE INDEX bodies_website ON bodies (website_id, object);
    CREATE TABLE snapshots (
        id TEXT PRIMARY KEY, website_id INTEGER NOT NULL, page_key TEXT NOT NULL, taken INTEGER NOT NULL,
        body_id TEXT NOT NULL, screenshot_id TEXT, replaces INTEGER NOT NULL, record TEXT NOT NULL
    );
    CREATE INDEX snapshots_history ON snapshots (website_id, page_key, taken);
"""


def _row(s: Snapshot) -> tuple[object, ...]:
    found_by = s.page_key, microseconds(s.taken_at), s.reply.body_id, s.screenshot_id, s.replaces
    return s.id, s.website_id, *found_by, s.model_dump_json()


async def select_snapshots(file: SqliteFile, condition: str, *values: object) -> list[Snapshot]:
    rows = await file.read(f"SELECT record FROM snapshots WHERE {condition}", *values)
    return [Snapshot.model_validate_json(record) for (record,) in rows]


class SqliteSnapshots(BodyKeeping):
    def __init__(self, file: SqliteFile, bucket: Bucket | None = None) -> None:
        super().__init__(SqliteLeftovers(file), bucket)
        self._file = file

    async def _select_bodies(self, condition: str, *values: object) -> list[Body]:
        sql = f"SELECT id, website_id, compressed, object FROM bodies WHERE {condition}"
        return [Body(*row) for row in await self._file.read(sql, *values)]

    async def _put_rows(self, bodies: Sequence[Body], now: int) -> None:
        rows = ((body.id, body.website_id, now, body.object, body.compressed) for body in bodies)
        await self._file.write_many("INSERT OR REPLACE INTO bodies VALUES (?, ?, ?, ?, ?)", rows)

    async def _rows(self, body_ids: Collection[str]) -> list[Body]:
        return await self._select_bodies(f"id {ANY_OF}", listed(body_ids))

    async def _rows_with_objects(self, body_ids: Collection[str]) -> list[Body]:
        return await self._select_bodies(f"id {ANY_OF} AND object != ''", listed(body_ids))

    async def _some_rows_with_objects(self, website_id: int, limit: int) -> list[Body]:
        return await self._select_bodies("website_id = ? AND object > '' LIMIT ?", website_id, limit)

    async def _drop_rows(self, body_ids: Collection[str], stored_before: int) -> None:
        await self._file.write(f"DELETE FROM bodies WHERE id {ANY_OF} AND stored < ?", listed(body_ids), stored_before)

    async def add(self, snapshots: Sequence[Snapshot]) -> None:
        sql = "INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        await self._file.write_many(sql, map(_row, snapshots))

    async def get_many(self, snapshot_ids: Collection[str]) -> dict[str, Snapshot]:
        return {found.id: found for found in await select_snapshots(self._file, f"id {ANY_OF}", listed(snapshot_ids))}

    async def history(
        self, website_id: int, page_key: str, limit: int, until: datetime | None = None
    ) -> list[Snapshot]:
        condition = "website_id = ? AND page_key = ? AND taken <= ? ORDER BY taken DESC LIMIT ?"
        latest = microseconds(until) if until else NEWEST.microseconds
        return await select_snapshots(self._file, condition, website_id, page_key, latest, limit)

    async def first_after(self, website_id: int, page_key: str, moment: datetime) -> Snapshot | None:
        condition = "website_id = ? AND page_key = ? AND taken > ? ORDER BY taken LIMIT 1"
        return next(
            iter(await select_snapshots(self._file, condition, website_id, page_key, microseconds(moment))), None
        )
