from collections.abc import Collection, Sequence
from datetime import datetime

from sitewarden.crawldb.mongo.documents import Database, Document, Indexes, find_by_ids, index, insert_new
from sitewarden.crawldb.port import Snapshots
from sitewarden.crawldb.records import NEWEST, Body, Snapshot, microseconds

INDEXES: Indexes = {
    "bodies": [index("website_id")],
    "snapshots": [index("website_id", "page_key", "taken")],
}


# A document stops at 16 MiB, and a body need not compress.
PART_BYTES = 8_000_000


def _parts(body: Body) -> list[Document]:
    """The first part has the body's id and names the others."""
    first, *rest = (
        {
            "_id": f"{body.id}+{start}",
            "website_id": body.website_id,
            "data": body.compressed[start : start + PART_BYTES],
        }
        for start in range(0, len(body.compressed), PART_BYTES)
    )
    return [*rest, {**first, "_id": body.id, "rest": [part["_id"] for part in rest]}]


class MongoSnapshots(Snapshots):
    def __init__(self, database: Database) -> None:
        self._bodies = database.bodies
        self._snapshots = database.snapshots

    async def add_bodies(self, bodies: Sequence[Body]) -> None:
        await insert_new(self._bodies, [part for body in bodies for part in _parts(body)])

    async def bodies(self, body_ids: Collection[str]) -> dict[str, bytes]:
        found = {}
        for first in await self._bodies.find({"_id": {"$in": list(body_ids)}}).to_list():
            rest = [await self._bodies.find_one({"_id": part_id}) for part_id in first["rest"]]
            if all(rest):
                found[first["_id"]] = b"".join(part["data"] for part in (first, *rest) if part)
        return found

    async def drop_bodies(self, body_ids: Collection[str]) -> None:
        if body_ids:
            rest = await self._bodies.distinct("rest", {"_id": {"$in": list(body_ids)}})
            await self._bodies.delete_many({"_id": {"$in": [*body_ids, *rest]}})

    async def add(self, snapshots: Sequence[Snapshot]) -> None:
        documents = [
            {
                "_id": snapshot.id,
                "website_id": snapshot.website_id,
                "page_key": snapshot.page_key,
                "taken": microseconds(snapshot.taken_at),
                "record": snapshot.model_dump_json(),
            }
            for snapshot in snapshots
        ]
        await insert_new(self._snapshots, documents)

    async def get_many(self, snapshot_ids: Collection[str]) -> dict[str, Snapshot]:
        found = await find_by_ids(self._snapshots, list(snapshot_ids), ["record"])
        return {document["_id"]: Snapshot.model_validate_json(document["record"]) for document in found}

    async def history(
        self, website_id: int, page_key: str, limit: int, until: datetime | None = None
    ) -> list[Snapshot]:
        latest = microseconds(until) if until else NEWEST.microseconds
        query = {"website_id": website_id, "page_key": page_key, "taken": {"$lte": latest}}
        found = self._snapshots.find(query, sort={"taken": -1}, limit=limit)
        return [Snapshot.model_validate_json(document["record"]) for document in await found.to_list()]
