from sitewarden.crawldb.mongo.documents import Database, Indexes, swap, write_all
from sitewarden.crawldb.port import Domains
from sitewarden.crawldb.records import Domain

INDEXES: Indexes = {}


class MongoDomains(Domains):
    def __init__(self, database: Database) -> None:
        self._domains = database.domains

    async def get(self, name: str) -> Domain:
        found = await self._domains.find_one({"_id": name})
        return Domain.model_validate_json(found["record"]) if found else Domain(name=name)

    async def swap(self, domain: Domain) -> bool:
        document = {"_id": domain.name, "version": domain.version, "record": domain.model_dump_json()}
        return not await write_all(self._domains, [swap(document)])
