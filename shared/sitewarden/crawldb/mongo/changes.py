import json
from collections.abc import Collection, Sequence
from datetime import datetime

from pymongo import UpdateOne

from sitewarden.crawldb.mongo.documents import Database, Document, insert_new, older_than, write_all
from sitewarden.crawldb.port import ChangeFilter, Changes
from sitewarden.crawldb.records import MAX_CHANGE_URLS, ChangeRecord, Position, Sighting, microseconds
from sitewarden.severity import Severity


def _add(change: ChangeRecord, seen: Document) -> UpdateOne:
    first_time = {
        "customer_id": change.customer_id,
        "website_id": change.website_id,
        "run_id": change.crawl_run_id,
        "pool": change.pool,
        "detected": microseconds(change.detected_at),
        "severity": change.severity.rank,
        "published": change.severity is Severity.INFO,
        "record": change.model_dump_json(exclude={"urls", "url_count"}),
    }
    urls = {"urls": seen.get("urls", []), "url_count": seen.get("url_count", 0)}
    return UpdateOne({"_id": change.id}, {"$setOnInsert": first_time, "$set": urls}, upsert=True)


class MongoChanges(Changes):
    def __init__(self, database: Database) -> None:
        self._changes = database.changes
        self._sightings = database.sightings

    async def _find(self, query: Document, sort: dict[str, int] | None = None, limit: int = 0) -> list[ChangeRecord]:
        return [
            ChangeRecord.model_validate(
                {**json.loads(found["record"]), "urls": found["urls"], "url_count": found["url_count"]}
            )
            for found in await self._changes.find(query, sort=sort, limit=limit).to_list()
        ]

    async def add_sightings(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        documents = [
            {"_id": s.id, "website_id": s.website_id, "change_id": s.change_id, "url": s.url}
            | {"record": s.model_dump_json()}
            for s in sightings
        ]
        await insert_new(self._sightings, documents)
        stored = self._sightings.find({"_id": {"$in": [sighting.id for sighting in sightings]}}, ["record"])
        return [Sighting.model_validate_json(document["record"]) for document in await stored.to_list()]

    async def add(self, changes: Sequence[ChangeRecord]) -> None:
        theirs = {
            "website_id": {"$in": list({change.website_id for change in changes})},
            "change_id": {"$in": [change.id for change in changes]},
        }
        groups = self._sightings.aggregate(
            [
                {"$match": theirs},
                {"$group": {"_id": {"change": "$change_id", "url": "$url"}}},
                {
                    "$group": {
                        "_id": "$_id.change",
                        "urls": {"$minN": {"input": "$_id.url", "n": MAX_CHANGE_URLS}},
                        "url_count": {"$sum": 1},
                    }
                },
            ]
        )
        seen = {group["_id"]: group for group in await groups.to_list()}
        await write_all(self._changes, [_add(change, seen.get(change.id, {})) for change in changes])

    async def get_many(self, change_ids: Collection[str]) -> list[ChangeRecord]:
        return await self._find({"_id": {"$in": list(change_ids)}})

    async def unpublished(self, run_id: str, min_severity: Severity, limit: int) -> list[ChangeRecord]:
        query = {"published": False, "run_id": run_id, "severity": {"$gte": min_severity.rank}}
        return await self._find(query, {"severity": -1, "detected": 1, "_id": 1}, limit)

    async def mark_published(self, change_ids: Collection[str]) -> None:
        await self._changes.update_many({"_id": {"$in": list(change_ids)}}, {"$set": {"published": True}})

    async def overdue_runs(self, pool: str, before: datetime) -> list[str]:
        query = {"published": False, "pool": pool, "detected": {"$lt": microseconds(before)}}
        return await self._changes.distinct("run_id", query)

    async def page(self, wanted: ChangeFilter, before: Position | None, limit: int) -> list[ChangeRecord]:
        given = {"customer_id": wanted.customer_id, "website_id": wanted.website_id, "run_id": wanted.crawl_run_id}
        query = {field: value for field, value in given.items() if value is not None} | older_than("detected", before)
        query["severity"] = {"$gte": wanted.min_severity.rank}
        return await self._find(query, {"detected": -1, "_id": -1}, limit)
