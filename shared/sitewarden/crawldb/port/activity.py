"""What must a crawl database tell of many websites at once?"""

from collections.abc import Collection
from datetime import datetime
from typing import Protocol

from sitewarden.crawldb.records.activity import ChangeCount, Outcome, Standing
from sitewarden.messages import RunStatus


class Activity(Protocol):
    async def record(self, customer_id: int, outcome: Outcome, *, changed: bool) -> None:
        """One write, which does nothing if a later run is recorded."""

    async def standings(self, website_ids: Collection[int]) -> dict[int, Standing]: ...

    async def ended_as(self, customer_id: int, statuses: Collection[RunStatus]) -> list[int]:
        """The websites whose last run ended so. A deleted website is among them until it is purged."""

    async def by_last_change(self, customer_id: int) -> list[int]:
        """The websites that have ever changed, the latest first."""

    async def busy(self, website_ids: Collection[int]) -> dict[int, RunStatus]:
        """Those that have a running run, or else a queued one."""

    async def change_counts(self, website_ids: Collection[int], since: datetime) -> list[ChangeCount]:
        """Without noise."""
