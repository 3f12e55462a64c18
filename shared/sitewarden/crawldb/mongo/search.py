from sitewarden.crawldb.mongo.documents import Database, Indexes, index
from sitewarden.crawldb.port.search import Search
from sitewarden.crawldb.records.search import Listed, Replica

_ORDER = {"listed_at": 1, "website_id": 1, "key": 1}

INDEXES: Indexes = {"pages": [index(*_ORDER, where={"listed_at": {"$gt": 0}})]}


class MongoSearch(Search):
    def __init__(self, database: Database) -> None:
        self._pages = database.pages
        self._replicas = database.replicas

    async def listed(self, after: Listed, limit: int) -> list[Listed]:
        query = {
            "listed_at": {"$gt": 0, "$gte": after.at},
            "$nor": [
                {"listed_at": after.at, "website_id": {"$lt": after.website_id}},
                {"listed_at": after.at, "website_id": after.website_id, "key": {"$lte": after.key}},
            ],
        }
        found = self._pages.find(query, _ORDER | {"_id": 0}, sort=_ORDER, limit=limit, batch_size=limit)
        return [Listed(page["listed_at"], page["website_id"], page["key"]) for page in await found.to_list()]

    async def report(self, replica: Replica) -> None:
        await self._replicas.replace_one({"_id": replica.url}, {"record": replica.model_dump_json()}, upsert=True)

    async def withdraw(self, url: str) -> None:
        await self._replicas.delete_one({"_id": url})

    async def replicas(self) -> list[Replica]:
        return [Replica.model_validate_json(found["record"]) for found in await self._replicas.find().to_list()]
