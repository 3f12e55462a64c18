"""What must a crawl database do with ranks?"""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Protocol

from sitewarden.crawldb.port.chores import Chores
from sitewarden.crawldb.records.ranks import Ranking

RANKS_AT_ONCE = 2000


class Ranks(Protocol):
    """A rank is a page's PageRank times the number of its website's pages, so an average page has 1."""

    chores: Chores
    """The websites whose links have changed since they were ranked."""

    async def get_many(self, website_id: int, keys: Collection[str]) -> dict[str, float]:
        """Of the pages that have one."""

    async def highest(self, website_id: int, limit: int) -> dict[str, float]:
        """By key, the highest first."""

    async def replace(self, ranking: Ranking, ranks: Iterable[tuple[str, float]]) -> None:
        """Readers meanwhile find each page's old rank or its new one. A later ranking is not overwritten."""

    async def ranking(self, website_id: int) -> Ranking | None: ...

    async def ranked_since(self, moment: datetime, limit: int) -> list[Ranking]:
        """The latest ranking of each website with a `ranked_at` after then, the oldest first."""
