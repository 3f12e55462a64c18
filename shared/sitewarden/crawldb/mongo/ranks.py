from collections.abc import Collection, Iterable
from datetime import datetime
from itertools import islice

from pymongo import ReplaceOne

from sitewarden.crawldb.mongo.documents import Database, Document, Indexes, find_by_ids, index, write_all
from sitewarden.crawldb.port.ranks import RANKS_AT_ONCE, Ranks
from sitewarden.crawldb.records import microseconds
from sitewarden.crawldb.records.ranks import Claim, Ranking

INDEXES: Indexes = {
    "ranks": [index("website_id")],
    "rankings": [index("website_id"), index("ranked")],
    "unranked": [index("website_id"), index("due")],
}


def _unless_later(document: Document) -> ReplaceOne[Document]:
    """If a later one is stored, the filter misses and the upsert meets the duplicate key."""
    return ReplaceOne({"_id": document["_id"], "ranked": {"$lte": document["ranked"]}}, document, upsert=True)


class MongoRanks(Ranks):
    def __init__(self, database: Database) -> None:
        self._ranks = database.ranks
        self._rankings = database.rankings
        self._unranked = database.unranked

    async def get_many(self, website_id: int, keys: Collection[str]) -> dict[str, float]:
        found = await find_by_ids(self._ranks, [f"{website_id}:{key}" for key in keys], ["rank"])
        return {document["_id"].partition(":")[2]: document["rank"] for document in found}

    async def replace(self, ranking: Ranking, ranks: Iterable[tuple[str, float]]) -> None:
        website_id, ranked, rest = ranking.website_id, microseconds(ranking.ranked_at), iter(ranks)
        stamp = {"website_id": website_id, "ranked": ranked}
        while some := list(islice(rest, RANKS_AT_ONCE)):
            documents = ({"_id": f"{website_id}:{key}", "rank": rank, **stamp} for key, rank in some)
            await write_all(self._ranks, list(map(_unless_later, documents)))
        await self._ranks.delete_many({"website_id": website_id, "ranked": {"$lt": ranked}})
        record = {"_id": website_id, "record": ranking.model_dump_json(), **stamp}
        await write_all(self._rankings, [_unless_later(record)])

    async def ranking(self, website_id: int) -> Ranking | None:
        found = await self._rankings.find_one({"_id": website_id})
        return Ranking.model_validate_json(found["record"]) if found else None

    async def ranked_since(self, moment: datetime, limit: int) -> list[Ranking]:
        found = self._rankings.find({"ranked": {"$gt": microseconds(moment)}}, sort={"ranked": 1}, limit=limit)
        return [Ranking.model_validate_json(document["record"]) for document in await found.to_list()]

    async def report_change(self, website_id: int, due: float) -> None:
        report = {"$inc": {"reports": 1}, "$setOnInsert": {"website_id": website_id, "due": due}}
        await self._unranked.update_one({"_id": website_id}, report, upsert=True)

    async def claim(self, now: float, until: float) -> Claim | None:
        found = await self._unranked.find_one_and_update(
            {"due": {"$lte": now}}, {"$set": {"due": until}}, sort=[("due", 1)]
        )
        return Claim(found["_id"], found["reports"]) if found else None

    async def settle(self, claim: Claim) -> None:
        await self._unranked.delete_one({"_id": claim.website_id, "reports": claim.reports})
