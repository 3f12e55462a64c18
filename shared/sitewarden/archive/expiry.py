"""Which of a page's snapshots are past the limits, and which of those does the page itself still need?"""

from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Kind, Page, Snapshot, microseconds
from sitewarden.kinds import kind_of

AT_ONCE = 200

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


class Expired(NamedTuple):
    free: list[Snapshot]
    baselines: int


async def expired(
    db: CrawlDb, website_id: int, key: str, oldest: datetime | None, count: int | None
) -> AsyncIterator[Expired]:
    """The one that was in force at `oldest` is not, so the page can be shown as of any time since."""
    history = db.snapshots.history
    in_force = await history(website_id, key, 1, oldest) if oldest else []
    nth = await db.archive.nth_snapshot(website_id, key, count) if count else None
    first_kept = max([nth or 0, *(microseconds(snapshot.taken_at) for snapshot in in_force)])
    if not first_kept or not (due := await history(website_id, key, AT_ONCE, _EPOCH + (first_kept - 1) * _TICK)):
        return
    # Read before any sighting is: a crawler stores those first, and only then moves the page on.
    page = (await db.pages.get_many(website_id, [key])).get(key) or Page(website_id=website_id, key=key, url="")
    current = await db.snapshots.get_many([page.snapshot_id] if page.snapshot_id else [])
    # A body lasts only as long as a snapshot has it, so each that the page compares with needs one.
    compared = page.body_ids - {snapshot.reply.body_id for snapshot in current.values()}
    held = {*current, *await _approved(db, page)}
    while due:
        free = []
        for snapshot in due:
            is_being_written = snapshot.page_version > page.version
            if snapshot.id in held or is_being_written or snapshot.reply.body_id in compared:
                compared.discard(snapshot.reply.body_id)
            else:
                free.append(snapshot)
        yield Expired(free, len(due) - len(free))
        due = await history(website_id, key, AT_ONCE, due[-1].taken_at - _TICK)


async def _approved(db: CrawlDb, page: Page) -> set[str]:
    """The code that a person approved is the baseline of a script's review."""
    if not page.url or kind_of(page.key, page.url) is not Kind.SCRIPT:
        return set()
    latest = (stocked.decisions[-1] for stocked in await db.inventory.stocked(page.website_id) if stocked.decisions)
    return {decision.snapshot_id for decision in latest if decision.approved and decision.snapshot_id}
