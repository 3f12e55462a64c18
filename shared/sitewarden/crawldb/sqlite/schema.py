"""The script that leads to each format version. A record is JSON, beside the columns that it is found by."""

from sitewarden.crawldb.sqlite import (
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

# The adapters' TABLES are format 1, and stay as they are once it is released. A later format appends its own script.
FORMATS = [
    "".join(
        part.TABLES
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
    )
]
