"""How do snapshots become a WARC in constant memory?"""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence

import zstandard
from warcio.recordloader import ArcWarcRecord  # type: ignore[import-untyped]

from sitewarden.archive import records
from sitewarden.archive.order import SNAPSHOTS_AT_ONCE, by_digest
from sitewarden.archive.records import Original
from sitewarden.archive.selection import Selection
from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Snapshot

BYTES_AT_ONCE = 4_000_000
"""Or one body, if it is larger."""

_SCREENSHOT_BYTES = 500_000


class Warc:
    """One file. Its counts are complete once its chunks are."""

    def __init__(self, db: CrawlDb, selection: Selection, *, compressed: bool) -> None:
        self.snapshots = 0
        self.revisits = 0
        self.missing = 0
        """Snapshots that were left out because their body is not stored any more."""
        self._db = db
        self._selection = selection
        self._compressed = compressed
        self._original: Original | None = None

    async def chunks(self, website_ids: Collection[int]) -> AsyncIterator[bytes]:
        """Nothing comes before the first bodies have been read, so most trouble shows before a reply has begun."""
        start = records.encode([records.warcinfo()], compressed=self._compressed)
        async for snapshots in self._portions(website_ids):
            ids = {each for s in snapshots for each in (s.reply.body_id, s.screenshot_id) if each}
            yield start + await asyncio.to_thread(self._encode, snapshots, await self._db.snapshots.bodies(ids))
            start = b""
        if start:
            yield start

    async def _portions(self, website_ids: Collection[int]) -> AsyncIterator[list[Snapshot]]:
        portion, size = list[Snapshot](), 0
        async for snapshot in by_digest(self._db.archive, website_ids):
            if await self._is_wanted(snapshot):
                weight = snapshot.reply.size + (_SCREENSHOT_BYTES if snapshot.screenshot_id else 0)
                if portion and (size + weight > BYTES_AT_ONCE or len(portion) == SNAPSHOTS_AT_ONCE):
                    yield portion
                    portion, size = [], 0
                portion.append(snapshot)
                size += weight
        if portion:
            yield portion

    async def _is_wanted(self, snapshot: Snapshot) -> bool:
        selection = self._selection
        if not selection.covers(snapshot.taken_at):
            return False
        if not selection.latest:
            return True
        following = await self._db.snapshots.first_after(snapshot.website_id, snapshot.page_key, snapshot.taken_at)
        return following is None or not selection.covers(following.taken_at)

    def _encode(self, snapshots: Sequence[Snapshot], bodies: Mapping[str, bytes]) -> bytes:
        made = (record for snapshot in snapshots for record in self._records(snapshot, bodies))
        return records.encode(made, compressed=self._compressed)

    def _records(self, snapshot: Snapshot, bodies: Mapping[str, bytes]) -> Iterator[ArcWarcRecord]:
        reply, original = snapshot.reply, self._original
        # A revisit stands for a response, which a rendered page is not.
        may_repeat = reply.size > 0 and not reply.rendered
        if may_repeat and original and original.snapshot.reply.body_digest == reply.body_digest:
            if _is_one_capture(snapshot, original.snapshot):
                yield from records.redirects(snapshot)
                return
            record = records.revisit(snapshot, original)
            self.revisits += 1
        elif reply.body_id in bodies:
            record = records.with_payload(snapshot, zstandard.decompress(bodies[reply.body_id]))
            if may_repeat:
                self._original = Original.of(snapshot, record)
        else:
            self.missing += 1
            return
        self.snapshots += 1
        yield from records.redirects(snapshot)
        yield record
        if not reply.rendered:
            yield records.request(snapshot, record)
        if snapshot.screenshot_id and snapshot.screenshot_id in bodies:
            yield records.screenshot(snapshot, zstandard.decompress(bodies[snapshot.screenshot_id]))


def _is_one_capture(snapshot: Snapshot, other: Snapshot) -> bool:
    """One run came to one URL by two ways, such as a link and a redirect."""
    is_same = (snapshot.crawl_run_id, snapshot.reply.url) == (other.crawl_run_id, other.reply.url)
    return is_same and snapshot.page_key != other.page_key
