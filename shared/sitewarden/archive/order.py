"""In which order does an export take snapshots? By their bodies' digests, so that duplicates come together."""

import heapq
from collections.abc import AsyncIterator, Collection
from datetime import datetime

from sitewarden.crawldb.port import Archive
from sitewarden.crawldb.records import Snapshot

SNAPSHOTS_AT_ONCE = 200
"""Shared among the websites, each of which gets a few at least."""

_FEW = 4


async def by_digest(archive: Archive, website_ids: Collection[int]) -> AsyncIterator[Snapshot]:
    share = max(_FEW, SNAPSHOTS_AT_ONCE // (len(website_ids) or 1))
    streams = {website_id: _of_website(archive, website_id, share) for website_id in website_ids}
    firsts: list[tuple[str, datetime, int, Snapshot]] = []

    async def draw(website_id: int) -> None:
        if snapshot := await anext(streams[website_id], None):
            heapq.heappush(firsts, (snapshot.reply.body_digest, snapshot.taken_at, website_id, snapshot))

    for website_id in streams:
        await draw(website_id)
    while firsts:
        yield (snapshot := heapq.heappop(firsts)[-1])
        await draw(snapshot.website_id)


async def _of_website(archive: Archive, website_id: int, at_once: int) -> AsyncIterator[Snapshot]:
    """Within a website the ids of bodies are in the order of their digests."""
    after = None
    while found := await archive.by_body(website_id, after, at_once):
        for snapshot in found:
            yield snapshot
        if len(found) < at_once:
            return
        after = found[-1]
