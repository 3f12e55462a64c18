"""What must a crawl database do with pages?"""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from sitewarden.crawldb.records import (
    Known,
    Page,
)


class Pages(Protocol):
    async def get_many(self, website_id: int, keys: Collection[str]) -> dict[str, Page]: ...

    async def page(self, website_id: int, after: str, limit: int) -> list[Page]:
        """In the order of their keys."""

    async def known(self, website_id: int, keys: Collection[str]) -> dict[str, Known]:
        """Of those that are stored."""

    async def due(self, website_id: int, after: tuple[float, str], now: float, limit: int) -> list[Page]:
        """Those whose own time has come, in the order of that time and their keys."""

    async def next_due(self, website_id: int) -> float | None: ...

    async def count_timed(self, website_id: int) -> int:
        """The watched pages that keep their own time, without duplicates."""

    async def claim_bands(self, website_id: int, keys: Mapping[str, str]) -> dict[str, str]:
        """Give each band that is free to the page with that key. Returns the holders of the others, at least."""

    async def swap_many(self, pages: Sequence[Page]) -> set[str]:
        """Store each page of one website whose stored version is the one before. Returns the keys of those."""
