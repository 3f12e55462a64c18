"""With which URLs does a run begin?"""

import asyncio
import time

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Entry, Job, RunRecord, State
from sitewarden.page_keys import page_key
from sitewarden.schedule import ADAPTIVE_LEAD_SECONDS
from sitewarden.urls import domain_of
from sitewarden_crawler.adaptive import due_entries

SEEDS_AT_ONCE = 1000


async def seed_frontier(db: CrawlDb, run: RunRecord) -> RunRecord:
    """It may be repeated. A run that starts from more than one URL cannot end before it has been through here."""
    job = run.job
    if not run.unseeded:
        if not run.many_seeds and not job.only_due:
            await db.frontier.add([_seed(run, page_key(job.url), job.url, 0, paid=False)])
        return run
    seeds = await asyncio.to_thread(_by_key, job)
    seeded, spent = await (_add_due if job.only_due else _add_all)(db, run, seeds)

    def done(run: RunRecord) -> RunRecord | None:
        # The run is read at every batch, so it does not carry its seeds further.
        changes = {"job": run.job.model_copy(update={"seeds": ()}), "pages_discovered": seeded, "budget_spent": spent}
        return run.model_copy(update=changes | {"unseeded": False}) if run.unseeded else None

    return await db.runs.update(run, done) or await db.runs.get(run.crawl_run_id) or run


def _by_key(job: Job) -> dict[str, str]:
    seeds: dict[str, str] = {}
    for url in (job.url, *job.seeds):
        seeds.setdefault(page_key(url), url)
    return seeds


async def _add_all(db: CrawlDb, run: RunRecord, seeds: dict[str, str]) -> tuple[int, int]:
    """Returns their number and their cost. They are paid for now, or one domain's links could take another's turn."""
    listed, budget = list(enumerate(seeds.items())), run.job.max_pages
    for start in range(0, len(listed), SEEDS_AT_ONCE):
        some = listed[start : start + SEEDS_AT_ONCE]
        await db.frontier.add([_seed(run, *seed, at, paid=True, skipped=at >= budget) for at, seed in some])
    return len(seeds), min(len(seeds), budget)


async def _add_due(db: CrawlDb, run: RunRecord, seeds: dict[str, str]) -> tuple[int, int]:
    """All that is watched counts as spent, due or not, or the website would grow at every run."""
    seeded = 0
    async for due in due_entries(db, run, seeds, time.time() + ADAPTIVE_LEAD_SECONDS):
        await db.frontier.add(due)
        seeded += len(due)
    return seeded, await db.pages.count_timed(run.website_id)


def _seed(run: RunRecord, key: str, url: str, number: int, *, paid: bool, skipped: bool = False) -> Entry:
    state = State.SKIPPED if skipped else State.PENDING
    return Entry(run.crawl_run_id, key, url, domain_of(url), 0, 0, number, start=True, rank=1, state=state, paid=paid)
