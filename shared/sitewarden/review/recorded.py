"""What of a recorded change can be given to the detector again?"""

from collections.abc import Sequence
from typing import NamedTuple

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import ChangeRecord, Reply, Sighting
from sitewarden.detect import Capture, Finding
from sitewarden.review.turns import MAX_PAGE_BYTES
from sitewarden.severity import Severity
from sitewarden.stored import load

Replies = tuple[Reply, Reply]


class Remains(NamedTuple):
    pairs: list[Replies]
    """Those that may show it, the likeliest first."""
    memory: str = ""


def as_finding(change: ChangeRecord) -> Finding:
    return Finding(change.type, change.severity, change.region, change.old, change.new, change.reason)


async def remains_of(db: CrawlDb, change: ChangeRecord, seen: Sighting) -> Remains:
    """An alert lies between two snapshots. Noise took none, so the page's working copies stand in."""
    snapshots = await db.snapshots.get_many({side for side in (seen.before, seen.after) if side})
    before, after = (
        snapshots[side].reply if side in snapshots else None for side in (seen.before or "", seen.after or "")
    )
    if change.severity is not Severity.INFO and before and after and seen.before != seen.after:
        return Remains([(before, after)])
    page = (await db.pages.get_many(seen.website_id, [seen.page_key])).get(seen.page_key)
    now, pending = (page.baseline, page.pending) if page else (None, None)
    wanted = [(before, after), (after, now), (now, pending)]
    pairs = [(old, new) for old, new in wanted if old and new and old.body_digest != new.body_digest]
    return Remains(pairs or ([(now, now)] if now else []), page.memory if page else "")


async def captures_of(db: CrawlDb, pairs: Sequence[Replies]) -> list[tuple[Capture, Capture]]:
    """Without those that are too large, or no longer stored."""
    replies = [reply for pair in pairs if max(reply.size for reply in pair) <= MAX_PAGE_BYTES for reply in pair]
    loaded = await load(db.snapshots, replies) if replies else []
    return [(old, new) for old, new in zip(loaded[::2], loaded[1::2], strict=True) if old and new]


def size_of(pairs: Sequence[tuple[Capture, Capture]]) -> int:
    return max(len(capture.body) for pair in pairs for capture in pair)
