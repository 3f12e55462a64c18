"""What must a crawl database do with changes?"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from sitewarden.crawldb.records import (
    ChangeRecord,
    Position,
    Sighting,
)
from sitewarden.crawldb.records.changes import Feedback
from sitewarden.messages import Opinion
from sitewarden.severity import Severity


@dataclass(frozen=True, slots=True)
class ChangeFilter:
    customer_id: int
    website_id: int | None = None
    crawl_run_id: str | None = None
    min_severity: Severity = Severity.INFO
    max_severity: Severity = Severity.CRITICAL
    type: str | None = None
    acknowledged: bool | None = None
    since: datetime | None = None
    website_ids: tuple[int, ...] | None = None
    """Any of these."""

    @property
    def ranks(self) -> list[int]:
        return [*range(self.min_severity.rank, self.max_severity.rank + 1)]

    @property
    def states(self) -> list[bool]:
        """The values of `acknowledged` that pass."""
        return [False, True] if self.acknowledged is None else [self.acknowledged]


class Changes(Protocol):
    async def add_sightings(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        """Returns them as stored: one that was there already keeps its run and its change."""

    async def add(self, changes: Sequence[ChangeRecord]) -> set[str]:
        """Add those that are new, unpublished unless they are noise, and bring the URLs of all up to date.

        Returns the ids of the new ones.
        """

    async def get_many(self, change_ids: Collection[str]) -> list[ChangeRecord]: ...

    async def sightings(self, website_id: int, change_id: str, limit: int) -> list[Sighting]:
        """In the order of their URLs."""

    async def of_page(self, website_id: int, url: str, limit: int) -> list[ChangeRecord]:
        """Those last seen on a page, newest first."""

    async def swap_feedback(self, change_id: str, old: Feedback | None, new: Feedback | None) -> bool:
        """False if the change's feedback is no longer `old`."""

    async def count_feedback(self, customer_id: int, website_id: int | None, since: datetime) -> dict[str, int]:
        """By verdict, of the changes that were detected since then."""

    async def set_opinion(self, change_id: str, opinion: Opinion, severity: Severity) -> None:
        """Store the opinion, and raise the change to that severity if it is below."""

    async def acknowledge(self, customer_id: int, change_ids: Collection[str], at: datetime | None) -> None:
        """Of that customer's. One that is acknowledged already keeps its time; None takes it back."""

    async def unpublished(self, run_id: str, min_severity: Severity, limit: int) -> list[ChangeRecord]:
        """The most severe first."""

    async def mark_published(self, change_ids: Collection[str]) -> None: ...

    async def overdue_runs(self, pool: str, before: datetime) -> list[str]:
        """The runs with a change that was detected before then and is still unpublished."""

    async def page(self, wanted: ChangeFilter, before: Position | None, limit: int) -> list[ChangeRecord]:
        """Newest first."""

    async def count(self, wanted: ChangeFilter, limit: int) -> int:
        """It stops counting at the limit."""

    async def types(self, customer_id: int) -> list[str]:
        """Those that the customer's changes have, sorted."""
