"""What must a crawl database do with snapshots and their bodies?"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Protocol

from sitewarden.crawldb.records import (
    Body,
    Snapshot,
)


class Snapshots(Protocol):
    async def add_bodies(self, bodies: Sequence[Body]) -> None: ...

    async def bodies(self, body_ids: Collection[str]) -> dict[str, bytes]:
        """Compressed, as they were added."""

    async def drop_bodies(self, body_ids: Collection[str]) -> None: ...

    async def add(self, snapshots: Sequence[Snapshot]) -> None: ...

    async def get_many(self, snapshot_ids: Collection[str]) -> dict[str, Snapshot]: ...

    async def history(
        self, website_id: int, page_key: str, limit: int, until: datetime | None = None
    ) -> list[Snapshot]:
        """Newest first, without those taken after `until`."""
