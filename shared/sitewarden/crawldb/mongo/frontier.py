from collections.abc import Collection, Sequence
from operator import itemgetter

from pymongo import DESCENDING, InsertOne, UpdateOne

from sitewarden.crawldb.entries import ATTEMPT, COLUMNS, SHORTCUT, attempt_of, flatten, restore, shortcut_of
from sitewarden.crawldb.mongo.documents import Database, Document, Indexes, Write, find_by_ids, index, write_all
from sitewarden.crawldb.port import Backlog, Frontier
from sitewarden.crawldb.records import COUNTED, Entry, State

INDEXES: Indexes = {
    "frontier": [
        index("state", "domain", "run_id", "priority", ("rank", DESCENDING), "sequence"),
        index("run_id", "state", "domain"),
    ],
}


_ROW = itemgetter(*COLUMNS)


def _id(entry: Entry) -> str:
    return f"{entry.run_id}:{entry.key}"


def _document(entry: Entry) -> Document:
    return dict(zip(COLUMNS, flatten(entry), strict=True), _id=_id(entry))


def _found_again(entry: Entry, stored: Document) -> UpdateOne | None:
    """None if this way to it changes nothing, as for most links."""
    is_pending, gain = stored["state"] == "pending", {"$inc": {"rank": 0 if entry.start else entry.rank}}
    if entry.depth < stored["depth"]:
        worse: Document = {"depth": {"$gt": entry.depth}}
    elif is_pending and entry.depth == stored["depth"] and entry.priority < stored["priority"]:
        worse = {"depth": entry.depth, "priority": {"$gt": entry.priority}, "state": "pending"}
    else:
        return UpdateOne({"_id": _id(entry)}, gain) if is_pending and gain["$inc"]["rank"] else None
    shortcut = dict(zip(SHORTCUT, shortcut_of(entry), strict=True))
    return UpdateOne({"_id": _id(entry), **worse}, {"$set": shortcut, **gain})


def _save(entry: Entry) -> UpdateOne:
    attempt = dict(zip(ATTEMPT, attempt_of(entry), strict=True))
    return UpdateOne({"_id": _id(entry), "depth": entry.depth}, {"$set": attempt})


class MongoFrontier(Frontier):
    def __init__(self, database: Database) -> None:
        self._frontier = database.frontier

    async def add(self, entries: Sequence[Entry]) -> int:
        """Reading first costs less than a duplicate key for each link that is known."""
        added = 0
        while entries:
            found = await find_by_ids(self._frontier, list(map(_id, entries)), ["depth", "priority", "state"])
            stored = {document["_id"]: document for document in found}
            new = [entry for entry in entries if _id(entry) not in stored]
            again = (_found_again(entry, stored[_id(entry)]) for entry in entries if _id(entry) in stored)
            writes: list[Write] = [*(InsertOne(_document(entry)) for entry in new), *filter(None, again)]
            entries = [new[position] for position in await write_all(self._frontier, writes)]
            added += len(new) - len(entries)
        return added

    async def save(self, entries: Sequence[Entry]) -> None:
        await write_all(self._frontier, [_save(entry) for entry in entries])

    async def due(self, domain: str, run_id: str, now: float, limit: int) -> list[Entry]:
        query = {"state": "pending", "domain": domain, "run_id": run_id, "not_before": {"$lte": now}}
        order = {"priority": 1, "rank": -1, "sequence": 1}
        found = self._frontier.find(query, sort=order, limit=limit, batch_size=limit)
        return [restore(_ROW(document)) for document in await found.to_list()]

    async def runs_on(self, domain: str) -> list[str]:
        return await self._frontier.distinct("run_id", {"state": "pending", "domain": domain})

    async def domains_of(self, run_id: str) -> list[str]:
        return await self._frontier.distinct("domain", {"run_id": run_id, "state": "pending"})

    async def has_pending(self, run_id: str) -> bool:
        return await self._frontier.find_one({"run_id": run_id, "state": "pending"}, ["_id"]) is not None

    async def next_due(self, domain: str, run_ids: Collection[str]) -> float | None:
        query = {"state": "pending", "domain": domain, "run_id": {"$in": list(run_ids)}}
        first = await self._frontier.find_one(query, ["not_before"], sort={"not_before": 1})
        return float(first["not_before"]) if first else None

    async def count(self, run_id: str) -> dict[State, int]:
        groups = self._frontier.aggregate(
            [{"$match": {"run_id": run_id, "kind": {"$in": COUNTED}}}, {"$sortByCount": "$state"}]
        )
        return {State(group["_id"]): group["count"] for group in await groups.to_list()}

    async def skip_unpaid(self, run_id: str, domain: str | None = None) -> None:
        unpaid = {"run_id": run_id, "state": "pending", "kind": "page", "paid": False}
        unpaid |= {"domain": domain} if domain else {}
        await self._frontier.update_many(unpaid, {"$set": {"state": "skipped"}})

    async def drop(self, run_id: str) -> None:
        await self._frontier.delete_many({"run_id": run_id})

    async def backlog(self, now: float) -> Backlog:
        """It fetches one entry of each domain, and more only where that one is waiting."""
        pending = {"state": "pending"}
        one_each = {"$group": {"_id": "$domain", "not_before": {"$first": "$not_before"}}}
        domains = self._frontier.aggregate([{"$match": pending}, {"$sort": {"state": 1, "domain": 1}}, one_each])
        runnable = 0
        async for domain in domains:
            due = {**pending, "domain": domain["_id"], "not_before": {"$lte": now}}
            runnable += domain["not_before"] <= now or await self._frontier.find_one(due, ["_id"]) is not None
        return Backlog(await self._frontier.count_documents(pending), runnable)
