import json
import sqlite3
from collections.abc import Collection, Sequence
from datetime import datetime

from sitewarden.crawldb.port import ChangeFilter, Changes
from sitewarden.crawldb.records import MAX_CHANGE_URLS, NEWEST, ChangeRecord, Position, Sighting, microseconds
from sitewarden.crawldb.records.changes import Feedback
from sitewarden.messages import Opinion
from sitewarden.severity import Severity
from sitewarden.sqlite import ANY_OF, SqliteFile, listed

TABLES = """
    CREATE TABLE sightings (
        id TEXT PRIMARY KEY, website_id INTEGER NOT NULL, change_id TEXT NOT NULL, url TEXT NOT NULL,
        record TEXT NOT NULL
    );
    CREATE INDEX sightings_urls ON sightings (website_id, change_id, url);
    CREATE INDEX sightings_of_page ON sightings (website_id, url);
    CREATE TABLE changes (
        id TEXT PRIMARY KEY, customer_id INTEGER NOT NULL, website_id INTEGER NOT NULL, run_id TEXT NOT NULL,
        pool TEXT NOT NULL, detected INTEGER NOT NULL, severity INTEGER NOT NULL, published INTEGER NOT NULL,
        urls TEXT NOT NULL, url_count INTEGER NOT NULL, record TEXT NOT NULL, type TEXT NOT NULL,
        acknowledged INTEGER NOT NULL, acknowledged_at TEXT, opinion TEXT, verdict TEXT, feedback TEXT
    );
    CREATE INDEX changes_of_customer ON changes (customer_id, acknowledged, severity, detected, id);
    CREATE INDEX changes_of_type ON changes (customer_id, type, acknowledged, severity, detected, id);
    CREATE INDEX changes_of_website ON changes (website_id, acknowledged, severity, detected, id, type, customer_id);
    CREATE INDEX changes_of_run ON changes (run_id, detected, id);
    CREATE INDEX changes_unpublished ON changes (run_id, severity DESC, detected, id) WHERE published = 0;
    CREATE INDEX changes_with_feedback ON changes (customer_id, detected, website_id, verdict) WHERE verdict NOT NULL;
    CREATE INDEX changes_overdue ON changes (pool, detected) WHERE published = 0;
"""


_SEEN = "FROM sightings WHERE website_id = ?3 AND change_id = ?1"
_ADD = (
    "INSERT INTO changes VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8,"
    f" (SELECT json_group_array(url) FROM (SELECT DISTINCT url {_SEEN} ORDER BY url LIMIT {MAX_CHANGE_URLS})),"
    f" (SELECT count(DISTINCT url) {_SEEN}), ?9, ?10, 0, NULL, NULL, NULL, NULL)"
    " ON CONFLICT DO UPDATE SET urls = excluded.urls, url_count = excluded.url_count"
)
_TYPES = (
    "WITH RECURSIVE found (type) AS (SELECT min(type) FROM changes WHERE customer_id = ?1 UNION ALL"
    " SELECT (SELECT min(type) FROM changes WHERE customer_id = ?1 AND type > found.type) FROM found"
    " WHERE type NOT NULL) SELECT type FROM found WHERE type NOT NULL"
)


def _matching(wanted: ChangeFilter, before: Position) -> tuple[str, list[object]]:
    """One query for each stretch of an index that passes. Each is in order of time, so SQLite merges them unsorted."""
    given = {"run_id": wanted.crawl_run_id, "website_id": wanted.website_id, "type": wanted.type}
    equal = {column: value for column, value in given.items() if value is not None}
    equal["customer_id"] = wanted.customer_id
    index = f"changes_of_{next(iter(equal)).removesuffix('_id')}"
    conditions = "".join(f" AND {column} = ?{number}" for number, column in enumerate(equal, 3))
    values: list[object] = [before.microseconds, before.id, *equal.values()]
    if wanted.since:
        values.append(microseconds(wanted.since))
        conditions += f" AND detected >= ?{len(values)}"
    if wanted.website_ids is not None:
        values.append(listed(wanted.website_ids))
        conditions += f" AND website_id IN (SELECT value FROM json_each(?{len(values)}))"
        index = index if wanted.crawl_run_id else "changes_of_website"
    select = f"SELECT detected, id FROM changes INDEXED BY {index} WHERE (detected, id) < (?1, ?2){conditions}"
    states, ranks = [*map(int, wanted.states)], wanted.ranks
    if wanted.crawl_run_id is None and ranks:
        stretches = [f"acknowledged = {state} AND severity = {rank}" for state in states for rank in ranks]
    else:
        stretches = [f"acknowledged IN ({','.join(map(str, states))}) AND severity IN ({','.join(map(str, ranks))})"]
    sql = " UNION ALL ".join(f"{select} AND {stretch}" for stretch in stretches)
    return sql, values


class SqliteChanges(Changes):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file

    async def _select(self, condition: str, *values: object) -> list[ChangeRecord]:
        columns = "record, urls, url_count, severity, acknowledged_at, opinion, feedback"
        rows = await self._file.read(f"SELECT {columns} FROM changes WHERE {condition}", *values)
        return [
            ChangeRecord.model_validate(
                json.loads(record)
                | {"urls": json.loads(urls), "url_count": url_count, "severity": [*Severity][rank]}
                | {"acknowledged_at": acknowledged_at, "feedback": feedback and json.loads(feedback)}
                | ({"opinion": json.loads(opinion)} if opinion else {})
            )
            for record, urls, url_count, rank, acknowledged_at, opinion, feedback in rows
        ]

    async def add_sightings(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        rows = ((s.id, s.website_id, s.change_id, s.url, s.model_dump_json()) for s in sightings)
        await self._file.write_many("INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?, ?)", rows)
        stored = await self._file.read(
            f"SELECT record FROM sightings WHERE id {ANY_OF}", listed(s.id for s in sightings)
        )
        return [Sighting.model_validate_json(record) for (record,) in stored]

    async def add(self, changes: Sequence[ChangeRecord]) -> set[str]:
        ids = {change.id for change in changes}
        rows = [
            (
                *(change.id, change.customer_id, change.website_id, change.crawl_run_id, change.pool),
                *(microseconds(change.detected_at), change.severity.rank, change.severity is Severity.INFO),
                change.model_dump_json(exclude={"urls", "url_count"}),
                change.type,
            )
            for change in changes
        ]

        def add(connection: sqlite3.Connection) -> set[str]:
            known = connection.execute(f"SELECT id FROM changes WHERE id {ANY_OF}", [listed(ids)]).fetchall()
            connection.executemany(_ADD, rows)
            return ids - {change_id for (change_id,) in known}

        return await self._file.transact(add) if rows else set()

    async def get_many(self, change_ids: Collection[str]) -> list[ChangeRecord]:
        return await self._select(f"id {ANY_OF}", listed(change_ids))

    async def sightings(self, website_id: int, change_id: str, limit: int) -> list[Sighting]:
        sql = "SELECT record FROM sightings WHERE website_id = ? AND change_id = ? ORDER BY url LIMIT ?"
        rows = await self._file.read(sql, website_id, change_id, limit)
        return [Sighting.model_validate_json(record) for (record,) in rows]

    async def of_page(self, website_id: int, url: str, limit: int) -> list[ChangeRecord]:
        last = "SELECT change_id FROM sightings WHERE website_id = ? AND url = ? ORDER BY rowid DESC LIMIT ?"
        return await self._select(f"id IN ({last}) ORDER BY detected DESC, id DESC", website_id, url, limit)

    async def swap_feedback(self, change_id: str, old: Feedback | None, new: Feedback | None) -> bool:
        sql = "UPDATE changes SET verdict = ?, feedback = ? WHERE id = ? AND feedback IS ?"
        values = new and new.verdict, new and new.model_dump_json(), change_id, old and old.model_dump_json()
        return bool(await self._file.write(sql, *values))

    async def count_feedback(self, customer_id: int, website_id: int | None, since: datetime) -> dict[str, int]:
        rows = await self._file.read(
            "SELECT verdict, count(*) FROM changes INDEXED BY changes_with_feedback WHERE verdict NOT NULL"
            " AND customer_id = ?1 AND detected >= ?2 AND (?3 IS NULL OR website_id = ?3) GROUP BY verdict",
            *(customer_id, microseconds(since), website_id),
        )
        return dict(map(tuple, rows))

    async def set_opinion(self, change_id: str, opinion: Opinion, severity: Severity) -> None:
        sql = "UPDATE changes SET opinion = ?, severity = max(severity, ?) WHERE id = ?"
        await self._file.write(sql, opinion.model_dump_json(), severity.rank, change_id)

    async def acknowledge(self, customer_id: int, change_ids: Collection[str], at: datetime | None) -> None:
        # The unary plus keeps the planner on the primary key.
        await self._file.write(
            "UPDATE changes SET acknowledged = ?1, acknowledged_at = ?2"
            f" WHERE acknowledged != ?1 AND +customer_id = ?3 AND id {ANY_OF}",
            *(at is not None, at and at.isoformat(), customer_id, listed(change_ids)),
        )

    async def unpublished(self, run_id: str, min_severity: Severity, limit: int) -> list[ChangeRecord]:
        condition = "published = 0 AND run_id = ? AND severity >= ? ORDER BY severity DESC, detected, id LIMIT ?"
        return await self._select(condition, run_id, min_severity.rank, limit)

    async def mark_published(self, change_ids: Collection[str]) -> None:
        await self._file.write(f"UPDATE changes SET published = 1 WHERE id {ANY_OF}", listed(change_ids))

    async def overdue_runs(self, pool: str, before: datetime) -> list[str]:
        sql = "SELECT DISTINCT run_id FROM changes WHERE published = 0 AND pool = ? AND detected < ?"
        return [run_id for (run_id,) in await self._file.read(sql, pool, microseconds(before))]

    async def page(self, wanted: ChangeFilter, before: Position | None, limit: int) -> list[ChangeRecord]:
        matching, values = _matching(wanted, before or NEWEST)
        newest = "ORDER BY detected DESC, id DESC"
        return await self._select(f"id IN (SELECT id FROM ({matching} {newest} LIMIT ?)) {newest}", *values, limit)

    async def count(self, wanted: ChangeFilter, limit: int) -> int:
        matching, values = _matching(wanted, NEWEST)
        return int((await self._file.read(f"SELECT count(*) FROM ({matching} LIMIT ?)", *values, limit))[0][0])

    async def types(self, customer_id: int) -> list[str]:
        return [name for (name,) in await self._file.read(_TYPES, customer_id)]
