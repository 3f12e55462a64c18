import json
from collections.abc import Collection, Sequence
from datetime import datetime

from sitewarden.crawldb.port import ChangeFilter, Changes
from sitewarden.crawldb.records import MAX_CHANGE_URLS, NEWEST, ChangeRecord, Position, Sighting, microseconds
from sitewarden.severity import Severity
from sitewarden.sqlite import ANY_OF, SqliteFile, listed

_SEEN = "FROM sightings WHERE website_id = ?3 AND change_id = ?1"
_ADD = (
    "INSERT INTO changes VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8,"
    f" (SELECT json_group_array(url) FROM (SELECT DISTINCT url {_SEEN} ORDER BY url LIMIT {MAX_CHANGE_URLS})),"
    f" (SELECT count(DISTINCT url) {_SEEN}), ?9)"
    " ON CONFLICT DO UPDATE SET urls = excluded.urls, url_count = excluded.url_count"
)


class SqliteChanges(Changes):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file

    async def _select(self, condition: str, *values: object) -> list[ChangeRecord]:
        rows = await self._file.read(f"SELECT record, urls, url_count FROM changes WHERE {condition}", *values)
        return [
            ChangeRecord.model_validate({**json.loads(record), "urls": json.loads(urls), "url_count": url_count})
            for record, urls, url_count in rows
        ]

    async def add_sightings(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        rows = ((s.id, s.website_id, s.change_id, s.url, s.model_dump_json()) for s in sightings)
        await self._file.write_many("INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?, ?)", rows)
        stored = await self._file.read(
            f"SELECT record FROM sightings WHERE id {ANY_OF}", listed(s.id for s in sightings)
        )
        return [Sighting.model_validate_json(record) for (record,) in stored]

    async def add(self, changes: Sequence[ChangeRecord]) -> None:
        rows = (
            (
                *(change.id, change.customer_id, change.website_id, change.crawl_run_id, change.pool),
                *(microseconds(change.detected_at), change.severity.rank, change.severity is Severity.INFO),
                change.model_dump_json(exclude={"urls", "url_count"}),
            )
            for change in changes
        )
        await self._file.write_many(_ADD, rows)

    async def get_many(self, change_ids: Collection[str]) -> list[ChangeRecord]:
        return await self._select(f"id {ANY_OF}", listed(change_ids))

    async def unpublished(self, run_id: str, min_severity: Severity, limit: int) -> list[ChangeRecord]:
        condition = "published = 0 AND run_id = ? AND severity >= ? ORDER BY severity DESC, detected, id LIMIT ?"
        return await self._select(condition, run_id, min_severity.rank, limit)

    async def mark_published(self, change_ids: Collection[str]) -> None:
        await self._file.write(f"UPDATE changes SET published = 1 WHERE id {ANY_OF}", listed(change_ids))

    async def overdue_runs(self, pool: str, before: datetime) -> list[str]:
        sql = "SELECT DISTINCT run_id FROM changes WHERE published = 0 AND pool = ? AND detected < ?"
        return [run_id for (run_id,) in await self._file.read(sql, pool, microseconds(before))]

    async def page(self, wanted: ChangeFilter, before: Position | None, limit: int) -> list[ChangeRecord]:
        before = before or NEWEST
        given = {"website_id": wanted.website_id, "run_id": wanted.crawl_run_id}
        narrower = {column: value for column, value in given.items() if value is not None}
        # The unary plus keeps the planner off the customer's index when a narrower one fits.
        owner = "+customer_id = ?" if narrower else "customer_id = ?"
        return await self._select(
            " AND ".join([owner, *(f"{column} = ?" for column in narrower)])
            + " AND severity >= ? AND (detected, id) < (?, ?) ORDER BY detected DESC, id DESC LIMIT ?",
            *(wanted.customer_id, *narrower.values(), wanted.min_severity.rank, before.microseconds, before.id, limit),
        )
