"""Indexes, writes and filters that several collections use."""

from collections.abc import Sequence
from typing import Any

from motor.motor_asyncio import AsyncIOMotorCollection, AsyncIOMotorDatabase
from pymongo import IndexModel, InsertOne, ReplaceOne, UpdateOne
from pymongo.errors import BulkWriteError

from sitewarden.crawldb.records import Position

Document = dict[str, Any]
Database = AsyncIOMotorDatabase[Document]
Collection = AsyncIOMotorCollection[Document]
Write = InsertOne[Document] | ReplaceOne[Document] | UpdateOne
Indexes = dict[str, list[IndexModel]]
"""By collection."""

_DUPLICATE_KEY = 11000
# Keeps a query far below the 16 MiB that a command may have.
_IDS_A_QUERY = 20_000


def index(*keys: str | tuple[str, int], where: dict[str, object] | None = None, unique: bool = False) -> IndexModel:
    partial = {"partialFilterExpression": where} if where else {}
    return IndexModel(list(keys), unique=unique, **partial)


async def find_by_ids(collection: Collection, ids: Sequence[str], fields: list[str]) -> list[Document]:
    found: list[Document] = []
    for start in range(0, len(ids), _IDS_A_QUERY):
        query = {"_id": {"$in": ids[start : start + _IDS_A_QUERY]}}
        found += await collection.find(query, fields, batch_size=_IDS_A_QUERY + 1).to_list()
    return found


async def write_all(collection: Collection, writes: Sequence[Write]) -> set[int]:
    """Returns the positions of the writes that met a duplicate key. An empty list is no error here."""
    if not writes:
        return set()
    try:
        await collection.bulk_write(writes, ordered=False)
    except BulkWriteError as error:
        problems = error.details["writeErrors"]
        if error.details["writeConcernErrors"] or any(problem["code"] != _DUPLICATE_KEY for problem in problems):
            raise
        return {problem["index"] for problem in problems}
    return set()


async def insert_new(collection: Collection, documents: Sequence[Document]) -> None:
    await write_all(collection, [InsertOne(document) for document in documents])


def swap(document: Document) -> ReplaceOne[Document]:
    """If another version is stored, the filter misses and the upsert meets the duplicate key."""
    return ReplaceOne({"_id": document["_id"], "version": document["version"] - 1}, document, upsert=True)


def older_than(field: str, before: Position | None) -> Document:
    if before is None:
        return {}
    return {field: {"$lte": before.microseconds}, "$nor": [{field: before.microseconds, "_id": {"$gte": before.id}}]}
