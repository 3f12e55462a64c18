from collections.abc import Collection, Sequence

from sitewarden.crawldb.mongo.documents import Database, Document, insert_new, swap, write_all
from sitewarden.crawldb.port import MAX_INVENTORY, Pages
from sitewarden.crawldb.records import Page, Standing
from sitewarden.ids import derived_id

# Keeps a query far below the 16 MiB that a command may have.
_KEYS_A_QUERY = 20_000


def _document(page: Page) -> Document:
    return {
        "_id": f"{page.website_id}:{page.key}",
        "website_id": page.website_id,
        "key": page.key,
        "version": page.version,
        "standing": page.standing.value,
        "record": page.pack(),
    }


class MongoPages(Pages):
    def __init__(self, database: Database) -> None:
        self._pages = database.pages
        self._inventory = database.inventory

    async def _find(self, website_id: int, keys: Collection[str], field: str) -> list[Document]:
        ids = [f"{website_id}:{key}" for key in keys]
        found: list[Document] = []
        for start in range(0, len(ids), _KEYS_A_QUERY):
            query = {"_id": {"$in": ids[start : start + _KEYS_A_QUERY]}}
            found += await self._pages.find(query, ["key", field], batch_size=_KEYS_A_QUERY).to_list()
        return found

    async def get_many(self, website_id: int, keys: Collection[str]) -> dict[str, Page]:
        return {found["key"]: Page.unpack(found["record"]) for found in await self._find(website_id, keys, "record")}

    async def page(self, website_id: int, after: str, limit: int) -> list[Page]:
        found = self._pages.find({"website_id": website_id, "key": {"$gt": after}}, sort={"key": 1}, limit=limit)
        return [Page.unpack(document["record"]) for document in await found.to_list()]

    async def standings(self, website_id: int, keys: Collection[str]) -> dict[str, Standing]:
        return {found["key"]: Standing(found["standing"]) for found in await self._find(website_id, keys, "standing")}

    async def swap_many(self, pages: Sequence[Page]) -> set[str]:
        lost = await write_all(self._pages, [swap(_document(page)) for page in pages])
        return {page.key for position, page in enumerate(pages) if position not in lost}

    async def inventory(self, website_id: int, except_run: str) -> frozenset[str]:
        found = self._inventory.find({"website_id": website_id, "run_id": {"$ne": except_run}}, limit=MAX_INVENTORY)
        return frozenset(document["item"] for document in await found.to_list())

    async def add_inventory(self, website_id: int, run_id: str, items: Collection[str]) -> None:
        first_seen = {"website_id": website_id, "run_id": run_id}
        await insert_new(self._inventory, [{"_id": derived_id(website_id, i), "item": i, **first_seen} for i in items])
