"""What must a crawl database do with originals, and with the pages that reproduce them?"""

from collections.abc import Collection, Sequence
from typing import Protocol

from sitewarden.crawldb.port.chores import Chores
from sitewarden.crawldb.records import Position
from sitewarden.crawldb.records.originals import Original, Reproduction


class Originals(Protocol):
    chores: Chores
    """The websites whose stored pages are to be searched for a new original."""

    async def add(self, original: Original, text: str) -> None: ...

    async def ids(self, customer_id: int) -> list[str]:
        """Sorted."""

    async def of_customer(self, customer_id: int) -> list[Original]:
        """Newest first."""

    async def get(self, original_id: str) -> Original | None: ...

    async def texts(self, original_ids: Collection[str]) -> dict[str, str]: ...

    async def delete(self, original_id: str) -> None:
        """With its reproductions."""

    async def purge_customer(self, customer_id: int) -> None:
        for original_id in await self.ids(customer_id):
            await self.delete(original_id)

    async def save_reproductions(self, reproductions: Sequence[Reproduction]) -> None:
        """Each takes the place of the one with its id."""

    async def on_pages(self, website_id: int, keys: Collection[str]) -> list[Reproduction]: ...

    async def reproductions(self, original_id: str, before: Position | None, limit: int) -> list[Reproduction]:
        """Newest first."""

    async def count_reproductions(self, original_ids: Collection[str]) -> dict[str, int]:
        """Those that are not gone, for the originals that have any."""
