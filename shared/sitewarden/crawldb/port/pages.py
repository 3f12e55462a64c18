"""What must a crawl database do with pages?"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from sitewarden.crawldb.records import (
    Known,
    Page,
)

URLS_A_SEARCH = 200_000
"""No index finds a part of a URL, so one call looks at no more than these."""


class PageFilter(NamedTuple):
    state: str | None = None
    prefix: str = ""
    containing: str = ""
    """In lower case."""

    @property
    def beyond(self) -> str:
        """It sorts after all URLs with the prefix."""
        return f"{self.prefix}\U0010ffff"


class Stretch(NamedTuple):
    keys: list[str]
    last_looked_at: str | None
    """The key after which there may be more."""


class Pages(Protocol):
    async def get_many(self, website_id: int, keys: Collection[str]) -> dict[str, Page]: ...

    async def page(self, website_id: int, after: str, limit: int) -> list[Page]:
        """In the order of their keys."""

    async def listed(self, website_id: int, wanted: PageFilter, after: tuple[str, str], limit: int) -> Stretch:
        """In the order of their URLs and keys, without scripts, sitemaps and assets."""

    async def count(self, website_id: int, state: str, limit: int) -> int:
        """It stops counting at the limit."""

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
