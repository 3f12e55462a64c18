"""The indexes. A record is JSON, beside the fields that it is found by, because BSON would cut its times."""

from pymongo import DESCENDING, IndexModel


def _index(*keys: str | tuple[str, int], where: dict[str, object] | None = None, unique: bool = False) -> IndexModel:
    partial = {"partialFilterExpression": where} if where else {}
    return IndexModel(list(keys), unique=unique, **partial)


INDEXES = {
    "runs": [
        _index("website_id", "status", where={"status": {"$in": ["queued", "running"]}}, unique=True),
        _index("website_id", "queued", "_id"),
        _index("pool", "touched", where={"closed": False}),
    ],
    "frontier": [
        _index("state", "domain", "run_id", "priority", ("rank", DESCENDING), "sequence"),
        _index("run_id", "state", "domain"),
    ],
    "pages": [_index("website_id", "key"), _index("website_id", "due", "key", where={"due": {"$gt": 0}})],
    "bands": [_index("website_id")],
    "inventory": [_index("website_id")],
    "bodies": [_index("website_id")],
    "snapshots": [_index("website_id", "page_key", "taken")],
    "sightings": [_index("website_id", "change_id", "url")],
    "changes": [
        _index("customer_id", "acknowledged", "severity", "detected", "_id"),
        _index("customer_id", "type", "acknowledged", "severity", "detected", "_id"),
        _index("website_id", "acknowledged", "severity", "detected", "_id", "type", "customer_id"),
        _index("run_id", "detected", "_id"),
        _index("run_id", ("severity", DESCENDING), "detected", "_id", where={"published": False}),
        _index("pool", "detected", where={"published": False}),
    ],
}
