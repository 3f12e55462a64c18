"""The indexes. A record is JSON, beside the fields that it is found by, because BSON would cut its times."""

from sitewarden.crawldb.mongo import (
    activity,
    archive,
    changes,
    domains,
    frontier,
    inventory,
    originals,
    pages,
    ranks,
    runs,
    search,
    snapshots,
)

INDEXES = [
    entry
    for part in (
        runs,
        frontier,
        domains,
        pages,
        inventory,
        snapshots,
        changes,
        activity,
        archive,
        originals,
        ranks,
        search,
    )
    for entry in part.INDEXES.items()
]
OF_WEBSITES = [
    *dict.fromkeys(
        name
        for name, indexes in reversed(INDEXES)
        if any(next(iter(index.document["key"])) == "website_id" for index in indexes)
    )
]
"""The collections whose records belong to a website. Its runs come last."""
