"""What must a crawl database do for exports and for retention? Times are microseconds."""

from collections.abc import Collection, Sequence
from typing import Literal, Protocol

from sitewarden.crawldb.port.changes import ChangeFilter
from sitewarden.crawldb.records import Position, Sighting, Snapshot
from sitewarden.crawldb.records.archive import Leftover, Progress, Subject

Prunable = Literal["snapshots", "changes", "sightings", "runs"]


class Leftovers(Protocol):
    async def add(self, leftovers: Sequence[Leftover]) -> None: ...

    async def due(self, website_id: int, subject: Subject, now: int, limit: int) -> list[Leftover]: ...

    async def waiting(self, website_ids: Collection[int]) -> set[int]:
        """Those that have any."""

    async def drop(self, leftovers: Sequence[Leftover]) -> None: ...


class Archive(Protocol):
    leftovers: Leftovers

    async def by_body(self, website_id: int, after: Snapshot | None, limit: int) -> list[Snapshot]:
        """In the order of their bodies' ids, and then oldest first."""

    async def replacements(self, website_id: int, after: Position, until: int, limit: int) -> list[Snapshot]:
        """The snapshots that took the place of another, oldest first."""

    async def nth_snapshot(self, website_id: int, page_key: str, n: int) -> int | None:
        """When the page's nth newest was taken, if it has so many. The newest is the first."""

    async def nth_change(self, wanted: ChangeFilter, n: int) -> int | None:
        """Of one website, within the filter's severities."""

    async def nth_run(self, website_id: int, n: int) -> int | None: ...

    async def changes_showing(self, website_id: int, snapshot_ids: Collection[str]) -> set[tuple[str, str]]:
        """Each of the snapshots that is on either side of a change, with the id of each such change."""

    async def changes_of_runs(self, run_ids: Collection[str]) -> set[tuple[str, str]]:
        """Each run's id with that of each of its changes."""

    async def sightings_of(self, website_id: int, change_ids: Collection[str], limit: int) -> list[Sighting]: ...

    async def is_used(self, website_id: int, body_id: str) -> bool:
        """Whether a snapshot has it, as its body or its screenshot."""

    async def stored_bodies(self, ids: Collection[str]) -> list[str]: ...

    async def drop(self, kind: Prunable, ids: Collection[str]) -> None:
        """Only those records: a change goes without its sightings."""

    async def claim(self, website_id: int, now: int, unless_since: int) -> bool:
        """For one pass, unless it has been claimed since then."""

    async def progress(self, website_id: int) -> Progress: ...

    async def save_progress(self, website_id: int, progress: Progress) -> None: ...
