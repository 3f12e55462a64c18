from collections.abc import Collection

from sitewarden.crawldb.port import Archive, ChangeFilter
from sitewarden.crawldb.port.archive import Prunable
from sitewarden.crawldb.records import Position, Sighting, Snapshot, microseconds
from sitewarden.crawldb.records.archive import Progress
from sitewarden.crawldb.sqlite.leftovers import TABLES as LEFTOVERS
from sitewarden.crawldb.sqlite.leftovers import SqliteLeftovers
from sitewarden.crawldb.sqlite.snapshots import select_snapshots
from sitewarden.sqlite import ANY_OF, SqliteFile, listed

_BEFORE, _AFTER = (f"json_extract(record, '$.{side}')" for side in ("before", "after"))

TABLES = f"""
    CREATE INDEX snapshots_bodies ON snapshots (website_id, body_id, taken, id);
    CREATE INDEX snapshots_screenshots ON snapshots (website_id, screenshot_id) WHERE screenshot_id NOT NULL;
    CREATE INDEX snapshots_replacing ON snapshots (website_id, taken, id) WHERE replaces;
    CREATE INDEX sightings_before ON sightings (website_id, {_BEFORE});
    CREATE INDEX sightings_after ON sightings (website_id, {_AFTER});
    CREATE TABLE prunings (website_id INTEGER PRIMARY KEY, claimed INTEGER NOT NULL, record TEXT NOT NULL);
    {LEFTOVERS}
"""


class SqliteArchive(Archive):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file
        self.leftovers = SqliteLeftovers(file)

    async def by_body(self, website_id: int, after: Snapshot | None, limit: int) -> list[Snapshot]:
        start = (after.reply.body_id, microseconds(after.taken_at), after.id) if after else ("", 0, "")
        condition = "website_id = ? AND (body_id, taken, id) > (?, ?, ?) ORDER BY body_id, taken, id LIMIT ?"
        return await select_snapshots(self._file, condition, website_id, *start, limit)

    async def replacements(self, website_id: int, after: Position, until: int, limit: int) -> list[Snapshot]:
        condition = "replaces AND website_id = ? AND (taken, id) > (?, ?) AND taken <= ? ORDER BY taken, id LIMIT ?"
        return await select_snapshots(self._file, condition, website_id, after.microseconds, after.id, until, limit)

    async def _nth(self, column: str, rows: str, n: int, *values: object) -> int | None:
        sql = f"SELECT {column} FROM {rows} ORDER BY {column} DESC LIMIT 1 OFFSET ?"
        return next((moment for (moment,) in await self._file.read(sql, *values, n - 1)), None)

    async def nth_snapshot(self, website_id: int, page_key: str, n: int) -> int | None:
        return await self._nth("taken", "snapshots WHERE website_id = ? AND page_key = ?", n, website_id, page_key)

    async def nth_change(self, wanted: ChangeFilter, n: int) -> int | None:
        rows = f"changes WHERE website_id = ? AND acknowledged IN (0, 1) AND severity {ANY_OF}"
        return await self._nth("detected", rows, n, wanted.website_id, listed(wanted.ranks))

    async def nth_run(self, website_id: int, n: int) -> int | None:
        return await self._nth("queued", "runs WHERE website_id = ?", n, website_id)

    async def changes_showing(self, website_id: int, snapshot_ids: Collection[str]) -> set[tuple[str, str]]:
        sql = " UNION ".join(
            f"SELECT {side}, change_id FROM sightings INDEXED BY {index} WHERE website_id = ? AND {side} {ANY_OF}"
            for side, index in ((_BEFORE, "sightings_before"), (_AFTER, "sightings_after"))
        )
        return set(await self._file.read(sql, *(website_id, listed(snapshot_ids)) * 2))

    async def changes_of_runs(self, run_ids: Collection[str]) -> set[tuple[str, str]]:
        return set(await self._file.read(f"SELECT run_id, id FROM changes WHERE run_id {ANY_OF}", listed(run_ids)))

    async def sightings_of(self, website_id: int, change_ids: Collection[str], limit: int) -> list[Sighting]:
        sql = f"SELECT record FROM sightings INDEXED BY sightings_urls WHERE website_id = ? AND change_id {ANY_OF}"
        rows = await self._file.read(f"{sql} LIMIT ?", website_id, listed(change_ids), limit)
        return [Sighting.model_validate_json(record) for (record,) in rows]

    async def is_used(self, website_id: int, body_id: str) -> bool:
        uses = (
            f"SELECT 1 FROM snapshots WHERE website_id = ?1 AND {role} = ?2" for role in ("body_id", "screenshot_id")
        )
        return bool(await self._file.read(f"{' UNION ALL '.join(uses)} LIMIT 1", website_id, body_id))

    async def stored_bodies(self, ids: Collection[str]) -> list[str]:
        return [found for (found,) in await self._file.read(f"SELECT id FROM bodies WHERE id {ANY_OF}", listed(ids))]

    async def drop(self, kind: Prunable, ids: Collection[str]) -> None:
        await self._file.write_many(f"DELETE FROM {kind} WHERE id = ?", ((each,) for each in ids))

    async def claim(self, website_id: int, now: int, unless_since: int) -> bool:
        sql = "INSERT INTO prunings VALUES (?1, ?2, '{}') ON CONFLICT DO UPDATE SET claimed = ?2 WHERE claimed < ?3"
        return await self._file.write(sql, website_id, now, unless_since) == 1

    async def progress(self, website_id: int) -> Progress:
        rows = await self._file.read("SELECT record FROM prunings WHERE website_id = ?", website_id)
        return Progress.model_validate_json(rows[0][0]) if rows else Progress()

    async def save_progress(self, website_id: int, progress: Progress) -> None:
        sql = "INSERT INTO prunings VALUES (?1, 0, ?2) ON CONFLICT DO UPDATE SET record = ?2"
        await self._file.write(sql, website_id, progress.model_dump_json())
