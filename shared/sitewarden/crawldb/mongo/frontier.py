from collections.abc import Collection, Sequence

from pymongo import UpdateOne

from sitewarden.crawldb.entries import ATTEMPT, SHORTCUT, flatten, restore
from sitewarden.crawldb.mongo.documents import Database, write_all
from sitewarden.crawldb.port import Backlog, Frontier
from sitewarden.crawldb.records import COUNTED, Entry, State


def _id(entry: Entry) -> str:
    return f"{entry.run_id}:{entry.key}"


def _add(entry: Entry) -> UpdateOne:
    """An entry that is as near already misses the filter, and the upsert meets its duplicate key."""
    row = flatten(entry)
    shortcut = {name: row.pop(name) for name in SHORTCUT}
    farther = {"_id": _id(entry), "depth": {"$gt": entry.depth}}
    return UpdateOne(farther, {"$set": shortcut, "$setOnInsert": row}, upsert=True)


def _save(entry: Entry) -> UpdateOne:
    row = flatten(entry)
    return UpdateOne({"_id": _id(entry), "depth": entry.depth}, {"$set": {name: row[name] for name in ATTEMPT}})


class MongoFrontier(Frontier):
    def __init__(self, database: Database) -> None:
        self._frontier = database.frontier

    async def add(self, entries: Sequence[Entry]) -> int:
        return len(entries) - len(await write_all(self._frontier, [_add(entry) for entry in entries]))

    async def save(self, entries: Sequence[Entry]) -> None:
        await write_all(self._frontier, [_save(entry) for entry in entries])

    async def due(self, domain: str, run_id: str, now: float, limit: int) -> list[Entry]:
        query = {"state": "pending", "domain": domain, "run_id": run_id, "not_before": {"$lte": now}}
        found = self._frontier.find(query, sort={"priority": 1, "sequence": 1}, limit=limit, batch_size=limit)
        return [restore(document) for document in await found.to_list()]

    async def runs_on(self, domain: str) -> list[str]:
        return await self._frontier.distinct("run_id", {"state": "pending", "domain": domain})

    async def domains_of(self, run_id: str) -> list[str]:
        return await self._frontier.distinct("domain", {"run_id": run_id, "state": "pending"})

    async def next_due(self, domain: str, run_ids: Collection[str]) -> float | None:
        query = {"state": "pending", "domain": domain, "run_id": {"$in": list(run_ids)}}
        first = await self._frontier.find_one(query, ["not_before"], sort={"not_before": 1})
        return float(first["not_before"]) if first else None

    async def count(self, run_id: str) -> dict[State, int]:
        groups = self._frontier.aggregate(
            [{"$match": {"run_id": run_id, "kind": {"$in": COUNTED}}}, {"$sortByCount": "$state"}]
        )
        return {State(group["_id"]): group["count"] for group in await groups.to_list()}

    async def skip_unpaid(self, run_id: str) -> None:
        unpaid = {"run_id": run_id, "state": "pending", "kind": "page", "paid": False}
        await self._frontier.update_many(unpaid, {"$set": {"state": "skipped"}})

    async def drop(self, run_id: str) -> None:
        await self._frontier.delete_many({"run_id": run_id})

    async def backlog(self, now: float) -> Backlog:
        totals = self._frontier.aggregate(
            [
                {"$match": {"state": "pending"}},
                {"$group": {"_id": "$domain", "urls": {"$sum": 1}, "first": {"$min": "$not_before"}}},
                {
                    "$group": {
                        "_id": None,
                        "urls": {"$sum": "$urls"},
                        "runnable": {"$sum": {"$cond": [{"$lte": ["$first", now]}, 1, 0]}},
                    }
                },
            ]
        )
        return next((Backlog(total["urls"], total["runnable"]) for total in await totals.to_list()), Backlog(0, 0))
