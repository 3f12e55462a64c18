"""What must a crawl database do? No call spans two records atomically; each may be repeated without harm."""

from typing import Protocol

from sitewarden.crawldb.port.activity import Activity
from sitewarden.crawldb.port.archive import Archive
from sitewarden.crawldb.port.changes import ChangeFilter, Changes
from sitewarden.crawldb.port.frontier import Backlog, Domains, Frontier
from sitewarden.crawldb.port.inventory import Inventory
from sitewarden.crawldb.port.originals import Originals
from sitewarden.crawldb.port.pages import Pages
from sitewarden.crawldb.port.ranks import Ranks
from sitewarden.crawldb.port.runs import Overlap, Runs
from sitewarden.crawldb.port.search import Search
from sitewarden.crawldb.port.snapshots import Snapshots
from sitewarden.runtime.health import Store

__all__ = [
    "Activity",
    "Archive",
    "Backlog",
    "ChangeFilter",
    "Changes",
    "CrawlDb",
    "Domains",
    "Frontier",
    "Inventory",
    "Originals",
    "Overlap",
    "Pages",
    "Ranks",
    "Runs",
    "Search",
    "Snapshots",
]


class CrawlDb(Store, Protocol):
    runs: Runs
    frontier: Frontier
    domains: Domains
    pages: Pages
    snapshots: Snapshots
    changes: Changes
    inventory: Inventory
    activity: Activity
    archive: Archive
    originals: Originals
    ranks: Ranks
    search: Search

    async def purge(self, website_id: int) -> None:
        """Remove all that was stored for a website."""
