"""How does each page of an adaptive website keep its own time?"""

import time
from collections.abc import AsyncIterator, Container

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Entry, Job, Kind, Page, Revisit, RunRecord, Standing, State
from sitewarden.urls import domain_of
from sitewarden_crawler import revisits
from sitewarden_crawler.priorities import priority
from sitewarden_crawler.visit import Visit

PAGES_AT_ONCE = 500


def plan_revisit(visit: Visit, job: Job) -> None:
    entry, page, last, now = visit.entry, visit.page, visit.before.revisit, time.time()
    if entry.state is State.PENDING or entry.kind not in (Kind.PAGE, Kind.PROBE):
        return
    # A page that is gone, or was never there, is tried whenever a page that links to it is.
    has_turn = entry.start or page.standing is not Standing.NEW
    if not job.coverage or not has_turn or (entry.kind is Kind.PROBE and not (last and page.pending)):
        visit.change_page(revisit=None)
        return
    tempo, seen_at = (last.tempo, last.seen_at) if last else (revisits.FIRST, now)
    answered = entry.state in (State.DONE, State.DUPLICATE)
    if last and answered:
        tempo, seen_at = revisits.observed(tempo, max(0, now - seen_at), visit.alerts), now
    wait = revisits.interval(tempo, entry.rank) if last else revisits.WEEK
    if _is_in_doubt(visit, answered):
        wait = revisits.SHORTEST
    elif entry.start and not answered:
        # Each wait is as long as all before it, so a new website soon gets its baseline and a dead seed costs little.
        wait = min(wait, max(revisits.SHORTEST, now - seen_at))
    due = last.due if last and visit.is_repeat else now + wait
    depth = last.depth if last and entry.kind is Kind.PROBE else entry.depth
    revisit = Revisit(due=due, seen_at=seen_at, tempo=tempo, depth=depth, rank=entry.rank, coverage=job.coverage)
    visit.change_page(revisit=revisit)


def _is_in_doubt(visit: Visit, answered: bool) -> bool:
    """What one more visit would confirm must not wait for weeks. Links that are in doubt each time only rotate."""
    page = visit.page
    if answered:
        return bool(page.pending or (page.doubtful and not visit.before.doubtful))
    return bool(visit.failure and page.failing_since_run and not page.unreachable and not page.removed)


async def due_entries(db: CrawlDb, run: RunRecord, seeds: Container[str], until: float) -> AsyncIterator[list[Entry]]:
    """`seeds` are keys. A page that no run has come to under the present settings loses its turn."""
    after = (0.0, "")
    while pages := await db.pages.due(run.website_id, after, until, PAGES_AT_ONCE):
        entries, dropped = [], []
        for page in pages:
            if page.revisit and (page.key in seeds or page.revisit.coverage == run.job.coverage):
                entries.append(_entry(run, page, page.revisit, page.key in seeds))
            else:
                dropped.append(page.model_copy(update={"revisit": None, "version": page.version + 1}))
        await db.pages.swap_many(dropped)
        yield entries
        after = (pages[-1].due, pages[-1].key)


def _entry(run: RunRecord, page: Page, revisit: Revisit, is_seed: bool) -> Entry:
    return Entry(
        run_id=run.crawl_run_id,
        key=page.key,
        url=page.url,
        domain=domain_of(page.url),
        depth=revisit.depth,
        priority=priority(Kind.PAGE, revisit.depth, page.known, time.time()),
        sequence=0,
        start=is_seed,
        rank=revisit.rank,
        paid=True,
    )
