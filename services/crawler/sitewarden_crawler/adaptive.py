"""How does each page of an adaptive website keep its own time?"""

import time
from collections.abc import AsyncIterator

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Entry, Job, Kind, Page, Revisit, RunRecord, State
from sitewarden.scope import Bounds
from sitewarden.urls import domain_of
from sitewarden_crawler import revisits
from sitewarden_crawler.priorities import priority
from sitewarden_crawler.visit import Visit

PAGES_AT_ONCE = 500


def plan_revisit(visit: Visit, job: Job) -> None:
    entry, page, last, now = visit.entry, visit.page, visit.before.revisit, time.time()
    if entry.state is State.PENDING or entry.kind not in (Kind.PAGE, Kind.PROBE):
        return
    if not job.adaptive or (entry.kind is Kind.PROBE and (last is None or page.pending is None)):
        if last:
            visit.change_page(revisit=None)
        return
    tempo, seen_at = (last.tempo, last.seen_at) if last else (revisits.FIRST, now)
    was_read = entry.state in (State.DONE, State.DUPLICATE)
    if last and was_read:
        tempo, seen_at = revisits.observed(tempo, max(0, now - seen_at), visit.alerts), now
    wait = revisits.interval(tempo, entry.rank) if last else revisits.WEEK
    # What one more visit would confirm must not wait for weeks. Nor must a website that has never been read.
    in_doubt = page.pending or page.doubtful or (page.failing_since_run and not page.unreachable)
    if in_doubt or (entry.start and not was_read):
        wait = revisits.SHORTEST
    depth = last.depth if last and entry.kind is Kind.PROBE else entry.depth
    visit.change_page(revisit=Revisit(due=now + wait, seen_at=seen_at, tempo=tempo, depth=depth, rank=entry.rank))


async def due_entries(db: CrawlDb, run: RunRecord, seeds: set[str], now: float) -> AsyncIterator[list[Entry]]:
    """`seeds` are keys. A page that the website's settings no longer cover loses its turn for good."""
    job, after = run.job, (0.0, "")
    bounds = Bounds(job.scope, job.include, job.exclude)
    while pages := await db.pages.due(run.website_id, after, now, PAGES_AT_ONCE):
        entries, dropped = [], []
        for page in pages:
            revisit = page.revisit
            assert revisit is not None
            if page.key in seeds or (revisit.depth <= job.max_depth and bounds.passes(page.url)):
                entries.append(_entry(run, page, revisit, page.key in seeds, now))
            else:
                dropped.append(page.model_copy(update={"revisit": None, "version": page.version + 1}))
        await db.pages.swap_many(dropped)
        yield entries
        after = (pages[-1].due, pages[-1].key)


def _entry(run: RunRecord, page: Page, revisit: Revisit, is_seed: bool, now: float) -> Entry:
    return Entry(
        run_id=run.crawl_run_id,
        key=page.key,
        url=page.url,
        domain=domain_of(page.url),
        depth=revisit.depth,
        priority=priority(Kind.PAGE, revisit.depth, page.known, now),
        sequence=0,
        start=is_seed,
        rank=revisit.rank,
    )
