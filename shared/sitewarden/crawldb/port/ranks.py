"""What must a crawl database do with ranks?"""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Protocol

from sitewarden.crawldb.records.ranks import Claim, Ranking

RANKS_AT_ONCE = 2000


class Ranks(Protocol):
    """A rank is a page's PageRank times the number of its website's pages, so an average page has 1."""

    async def get_many(self, website_id: int, keys: Collection[str]) -> dict[str, float]:
        """Of the pages that have one."""

    async def replace(self, ranking: Ranking, ranks: Iterable[tuple[str, float]]) -> None:
        """Readers meanwhile find each page's old rank or its new one. A later ranking is not overwritten."""

    async def ranking(self, website_id: int) -> Ranking | None: ...

    async def ranked_since(self, moment: datetime, limit: int) -> list[Ranking]:
        """The latest ranking of each website with a `ranked_at` after then, the oldest first."""

    async def report_change(self, website_id: int, due: float) -> None:
        """Its links have changed, so it is to be ranked at that Unix time, unless it has a time already."""

    async def claim(self, now: float, until: float) -> Claim | None:
        """A website whose time has come. It is due again at `until`, unless the claim is settled."""

    async def settle(self, claim: Claim) -> None:
        """The website stays due if a change has been reported since the claim."""
