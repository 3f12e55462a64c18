from collections.abc import Collection

from sitewarden.crawldb.mongo.documents import Database, Indexes, index, insert_new
from sitewarden.crawldb.port.inventory import MAX_INVENTORY, Inventory
from sitewarden.ids import derived_id

INDEXES: Indexes = {
    "inventory": [index("website_id")],
}


class MongoInventory(Inventory):
    def __init__(self, database: Database) -> None:
        self._inventory = database.inventory

    async def seen(self, website_id: int, except_run: str) -> frozenset[str]:
        found = self._inventory.find({"website_id": website_id, "run_id": {"$ne": except_run}}, limit=MAX_INVENTORY)
        return frozenset(document["item"] for document in await found.to_list())

    async def add(self, website_id: int, run_id: str, items: Collection[str]) -> None:
        first_seen = {"website_id": website_id, "run_id": run_id}
        await insert_new(self._inventory, [{"_id": derived_id(website_id, i), "item": i, **first_seen} for i in items])
