"""What must a crawl database do? No call spans two records atomically; each may be repeated without harm."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from sitewarden.crawldb.records import (
    Body,
    ChangeRecord,
    Domain,
    Entry,
    Known,
    Page,
    Position,
    RunRecord,
    Sighting,
    Snapshot,
    State,
)
from sitewarden.messages import Opinion, RunStatus
from sitewarden.runtime.health import Store
from sitewarden.severity import Severity

MAX_INVENTORY = 10_000


class Overlap(Exception):
    """The website already has a run in that status."""


@dataclass(frozen=True, slots=True)
class Backlog:
    urls: int
    runnable_domains: int


@dataclass(frozen=True, slots=True)
class ChangeFilter:
    customer_id: int
    website_id: int | None = None
    crawl_run_id: str | None = None
    min_severity: Severity = Severity.INFO
    max_severity: Severity = Severity.CRITICAL
    type: str | None = None
    acknowledged: bool | None = None

    @property
    def ranks(self) -> list[int]:
        return [*range(self.min_severity.rank, self.max_severity.rank + 1)]

    @property
    def states(self) -> list[bool]:
        """The values of `acknowledged` that pass."""
        return [False, True] if self.acknowledged is None else [self.acknowledged]


class Runs(Protocol):
    """A unique index allows each website one queued run and one running."""

    async def add(self, run: RunRecord) -> bool:
        """False if its id is taken, or its website has a run in that status."""

    async def get_many(self, run_ids: Collection[str]) -> list[RunRecord]: ...

    async def active(self, website_id: int) -> dict[RunStatus, RunRecord]:
        """The website's queued and running runs."""

    async def swap(self, run: RunRecord) -> bool:
        """Store it if the stored version is the one before. Raises Overlap."""

    async def page(self, website_id: int, before: Position | None, limit: int) -> list[RunRecord]:
        """Newest first."""

    async def idle(self, pool: str, since: datetime, limit: int) -> list[RunRecord]:
        """Runs that are not closed and were last touched before then, the oldest first."""

    async def get(self, run_id: str) -> RunRecord | None:
        return next(iter(await self.get_many([run_id])), None)

    async def update(self, run: RunRecord, change: Callable[[RunRecord], RunRecord | None]) -> RunRecord | None:
        """Apply `change` to the run, reading it again if another got there first. None if it declined to change."""
        current: RunRecord | None = run
        while current and (changed := change(current)):
            changed = changed.model_copy(update={"version": current.version + 1})
            if await self.swap(changed):
                return changed
            current = await self.get(run.crawl_run_id)
        return None


class Frontier(Protocol):
    async def add(self, entries: Sequence[Entry]) -> int:
        """Returns the number that are new. Ranks add up.

        A URL that the run has is due again if this is a shorter way to it, and moves up for a better priority.
        """

    async def save(self, entries: Sequence[Entry]) -> None:
        """Store how attempts went. An entry that has meanwhile been found at a lower depth stays due."""

    async def due(self, domain: str, run_id: str, now: float, limit: int) -> list[Entry]:
        """By priority, then the highest rank, then sequence."""

    async def runs_on(self, domain: str) -> list[str]:
        """The runs with pending entries there."""

    async def domains_of(self, run_id: str) -> list[str]:
        """The domains on which it has pending entries."""

    async def has_pending(self, run_id: str) -> bool: ...

    async def next_due(self, domain: str, run_ids: Collection[str]) -> float | None: ...

    async def count(self, run_id: str) -> dict[State, int]:
        """Of the COUNTED kinds, without states that no entry has."""

    async def skip_unpaid(self, run_id: str, domain: str | None = None) -> None:
        """The budget is spent: give up the pending entries that would cost, on that domain or on all."""

    async def drop(self, run_id: str) -> None: ...

    async def backlog(self, now: float) -> Backlog: ...


class Domains(Protocol):
    async def get(self, name: str) -> Domain:
        """At version 0 if it was never stored."""

    async def swap(self, domain: Domain) -> bool:
        """Store it if the stored version is the one before."""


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

    async def inventory(self, website_id: int, except_run: str) -> frozenset[str]:
        """The scripts and form targets that other runs saw first, up to MAX_INVENTORY."""

    async def add_inventory(self, website_id: int, run_id: str, items: Collection[str]) -> None: ...


class Snapshots(Protocol):
    async def add_bodies(self, bodies: Sequence[Body]) -> None: ...

    async def bodies(self, body_ids: Collection[str]) -> dict[str, bytes]:
        """Compressed, as they were added."""

    async def drop_bodies(self, body_ids: Collection[str]) -> None: ...

    async def add(self, snapshots: Sequence[Snapshot]) -> None: ...

    async def get_many(self, snapshot_ids: Collection[str]) -> dict[str, Snapshot]: ...

    async def history(self, website_id: int, page_key: str, limit: int) -> list[Snapshot]:
        """Newest first."""


class Changes(Protocol):
    async def add_sightings(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        """Returns them as stored: one that was there already keeps its run and its change."""

    async def add(self, changes: Sequence[ChangeRecord]) -> None:
        """Add those that are new, unpublished unless they are noise, and bring the URLs of all up to date."""

    async def get_many(self, change_ids: Collection[str]) -> list[ChangeRecord]: ...

    async def sightings(self, website_id: int, change_id: str, limit: int) -> list[Sighting]:
        """In the order of their URLs."""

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


class CrawlDb(Store, Protocol):
    runs: Runs
    frontier: Frontier
    domains: Domains
    pages: Pages
    snapshots: Snapshots
    changes: Changes

    async def purge(self, website_id: int) -> None:
        """Remove all that was stored for a website."""
