"""What do a run and its website's PageRank do for each other? Ranks order the frontier, and new links renew them."""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from sitewarden.crawldb.port import Ranks
from sitewarden.crawldb.records import Entry, Kind, Page, RunRecord
from sitewarden_crawler.copies import has_many_pages
from sitewarden_crawler.priorities import with_rank
from sitewarden_crawler.visit import Visit


def _as_ranked(page: Page) -> tuple[object, ...] | None:
    if page.last_seen is None or page.removed or page.soft_404:
        return None
    return page.links, page.nofollow, page.duplicate_of, page.last_seen.url


async def note_new_links(ranks: Ranks, run: RunRecord, visits: Sequence[Visit]) -> None:
    pages = (v for v in visits if v.page is not v.before and v.entry.kind in (Kind.PAGE, Kind.PROBE))
    if has_many_pages(run) and any(_as_ranked(visit.page) != _as_ranked(visit.before) for visit in pages):
        await ranks.chores.ask([run.website_id], time.time())


async def by_rank(ranks: Ranks, run: RunRecord, entries: Iterable[Entry], stored: Collection[str]) -> list[Entry]:
    """`stored` are the keys of those that can have a rank."""
    found = await ranks.get_many(run.website_id, stored) if stored else {}
    return [replace(e, priority=with_rank(e.priority, found[e.key])) if e.key in found else e for e in entries]
