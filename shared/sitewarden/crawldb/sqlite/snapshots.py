from collections.abc import Collection, Sequence
from datetime import datetime

from sitewarden.crawldb.port import Snapshots
from sitewarden.crawldb.records import NEWEST, Body, Snapshot, microseconds
from sitewarden.sqlite import ANY_OF, SqliteFile, listed

TABLES = """
    CREATE TABLE bodies (id TEXT PRIMARY KEY, website_id INTEGER NOT NULL, compressed BLOB NOT NULL);
    CREATE INDEX bodies_website ON bodies (website_id);
    CREATE TABLE snapshots (
        id TEXT PRIMARY KEY, website_id INTEGER NOT NULL, page_key TEXT NOT NULL, taken INTEGER NOT NULL,
        record TEXT NOT NULL
    );
    CREATE INDEX snapshots_history ON snapshots (website_id, page_key, taken);
"""


class SqliteSnapshots(Snapshots):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file

    async def add_bodies(self, bodies: Sequence[Body]) -> None:
        rows = ((body.id, body.website_id, body.compressed) for body in bodies)
        await self._file.write_many("INSERT OR IGNORE INTO bodies VALUES (?, ?, ?)", rows)

    async def bodies(self, body_ids: Collection[str]) -> dict[str, bytes]:
        return dict(await self._file.read(f"SELECT id, compressed FROM bodies WHERE id {ANY_OF}", listed(body_ids)))

    async def drop_bodies(self, body_ids: Collection[str]) -> None:
        await self._file.write_many("DELETE FROM bodies WHERE id = ?", ((body_id,) for body_id in body_ids))

    async def add(self, snapshots: Sequence[Snapshot]) -> None:
        rows = ((s.id, s.website_id, s.page_key, microseconds(s.taken_at), s.model_dump_json()) for s in snapshots)
        await self._file.write_many("INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?, ?, ?)", rows)

    async def get_many(self, snapshot_ids: Collection[str]) -> dict[str, Snapshot]:
        rows = await self._file.read(f"SELECT id, record FROM snapshots WHERE id {ANY_OF}", listed(snapshot_ids))
        return {snapshot_id: Snapshot.model_validate_json(record) for snapshot_id, record in rows}

    async def history(
        self, website_id: int, page_key: str, limit: int, until: datetime | None = None
    ) -> list[Snapshot]:
        sql = "SELECT record FROM snapshots WHERE website_id = ? AND page_key = ? AND taken <= ?"
        latest = microseconds(until) if until else NEWEST.microseconds
        rows = await self._file.read(f"{sql} ORDER BY taken DESC LIMIT ?", website_id, page_key, latest, limit)
        return [Snapshot.model_validate_json(record) for (record,) in rows]
