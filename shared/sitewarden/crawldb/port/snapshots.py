"""What must a crawl database do with snapshots and their bodies?"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Protocol

from sitewarden.crawldb.records import Body, Snapshot
from sitewarden.errors import SitewardenError


class BucketUnavailable(SitewardenError):
    """Object storage is needed, and is switched off or cannot be used."""


class Bucket(Protocol):
    """Where large bodies go. Each call raises BucketUnavailable."""

    min_bytes: int

    async def put(self, name: str, content: bytes) -> None: ...

    async def get(self, name: str) -> bytes | None: ...

    async def delete(self, names: Collection[str]) -> None: ...


class Snapshots(Protocol):
    async def add_bodies(self, bodies: Sequence[Body]) -> None:
        """One that is there already counts as stored now."""

    async def bodies(self, body_ids: Collection[str]) -> dict[str, bytes]:
        """Compressed, as they were added. Raises BucketUnavailable."""

    async def drop_bodies(self, body_ids: Collection[str], stored_before: datetime | None = None) -> None: ...

    async def sweep_objects(self, website_id: int, now: int) -> None:
        """Delete the objects that a crash or an outage left without a body. Raises BucketUnavailable."""

    async def purge_objects(self, website_id: int) -> None:
        """Before the website's rows go. Raises BucketUnavailable."""

    async def add(self, snapshots: Sequence[Snapshot]) -> None: ...

    async def get_many(self, snapshot_ids: Collection[str]) -> dict[str, Snapshot]: ...

    async def history(
        self, website_id: int, page_key: str, limit: int, until: datetime | None = None
    ) -> list[Snapshot]:
        """Newest first, without those taken after `until`."""

    async def first_after(self, website_id: int, page_key: str, moment: datetime) -> Snapshot | None: ...
