"""What must a crawl database do with scripts and form targets?"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from sitewarden.crawldb.records.inventory import Decision, Stocked

MAX_INVENTORY = 10_000
MAX_UNUSED = 1000
MAX_DECISIONS = 50


class Use(NamedTuple):
    """A page, and the ids of some items."""

    page_key: str
    page_url: str
    item_ids: Collection[str]


class Inventory(Protocol):
    """The detector asks only for names. People see the stock, in which each address and hash is an item."""

    async def seen(self, website_id: int, except_run: str) -> frozenset[str]:
        """The names of the scripts and form targets that other runs saw first, up to MAX_INVENTORY."""

    async def add(self, website_id: int, run_id: str, items: Collection[str]) -> None: ...

    async def stock(self, website_id: int, found: Sequence[Stocked]) -> None:
        """Add the new ones, up to MAX_INVENTORY. Of the others, only `item` and `last_seen_at` are replaced.

        Of those that are out of use and have no decision, the MAX_UNUSED last seen are kept.
        """

    async def confirm(self, website_id: int, uses: Sequence[Use], at: datetime) -> None:
        """These items are in use on these pages."""

    async def withdraw(self, website_id: int, uses: Sequence[Use]) -> None:
        """These pages no longer have these items. One that was last seen there is out of use."""

    async def stocked(self, website_id: int) -> list[Stocked]: ...

    async def decide(self, website_id: int, item_id: str, decision: Decision) -> None:
        """An item keeps its last MAX_DECISIONS."""
