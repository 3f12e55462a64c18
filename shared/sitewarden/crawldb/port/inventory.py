"""What must a crawl database do with scripts and form targets?"""

from collections.abc import Collection
from typing import Protocol

MAX_INVENTORY = 10_000


class Inventory(Protocol):
    async def seen(self, website_id: int, except_run: str) -> frozenset[str]:
        """The scripts and form targets that other runs saw first, up to MAX_INVENTORY."""

    async def add(self, website_id: int, run_id: str, items: Collection[str]) -> None: ...
