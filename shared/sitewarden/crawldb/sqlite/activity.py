from collections.abc import Collection
from datetime import datetime

from sitewarden.crawldb.port import Activity
from sitewarden.crawldb.records import microseconds
from sitewarden.crawldb.records.activity import DAY, ChangeCount, Outcome, Standing, moment_of
from sitewarden.messages import RunStatus
from sitewarden.severity import Severity
from sitewarden.sqlite import ANY_OF, SqliteFile, listed

TABLES = """
    CREATE TABLE outcomes (
        website_id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL, status TEXT NOT NULL, finished INTEGER NOT NULL,
        changed INTEGER, record TEXT NOT NULL
    );
    CREATE INDEX outcomes_of_customer ON outcomes (customer_id, status, changed);
"""

_RECORD = (
    "INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET status = excluded.status,"
    " finished = excluded.finished, changed = coalesce(excluded.changed, changed), record = excluded.record"
    " WHERE excluded.finished >= finished"
)
_COUNTS = (
    f"SELECT website_id, severity, count(*), max(detected) FROM changes WHERE website_id {ANY_OF}"
    " AND acknowledged IN (0, 1) AND severity IN (1, 2, 3, 4) AND detected >= ?"
    f" GROUP BY website_id, severity, detected / {DAY}"
)


class SqliteActivity(Activity):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file

    async def record(self, customer_id: int, outcome: Outcome, *, changed: bool) -> None:
        finished = microseconds(outcome.finished_at)
        row = outcome.website_id, customer_id, outcome.status.value, finished, finished if changed else None
        await self._file.write(_RECORD, *row, outcome.model_dump_json())

    async def standings(self, website_ids: Collection[int]) -> dict[int, Standing]:
        sql = f"SELECT website_id, record, changed FROM outcomes WHERE website_id {ANY_OF}"
        return {
            website_id: Standing(Outcome.model_validate_json(record), changed and moment_of(changed))
            for website_id, record, changed in await self._file.read(sql, listed(website_ids))
        }

    async def ended_as(self, customer_id: int, statuses: Collection[RunStatus]) -> list[int]:
        sql = f"SELECT website_id FROM outcomes WHERE customer_id = ? AND status {ANY_OF}"
        return [website_id for (website_id,) in await self._file.read(sql, customer_id, listed(statuses))]

    async def by_last_change(self, customer_id: int) -> list[int]:
        sql = "SELECT website_id FROM outcomes WHERE customer_id = ? AND changed NOT NULL ORDER BY changed DESC"
        return [website_id for (website_id,) in await self._file.read(sql, customer_id)]

    async def busy(self, website_ids: Collection[int]) -> dict[int, RunStatus]:
        sql = (
            "SELECT website_id, max(status) FROM runs INDEXED BY runs_active"
            f" WHERE website_id {ANY_OF} AND status IN ('queued', 'running') GROUP BY website_id"
        )
        return {website_id: RunStatus(status) for website_id, status in await self._file.read(sql, listed(website_ids))}

    async def change_counts(self, website_ids: Collection[int], since: datetime) -> list[ChangeCount]:
        rows = await self._file.read(_COUNTS, listed(website_ids), microseconds(since))
        return [ChangeCount(number, [*Severity][rank], count, moment_of(last)) for number, rank, count, last in rows]
