"""With which URLs does a run begin?"""

import time

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Entry, RunRecord
from sitewarden.urls import domain_of
from sitewarden_crawler.adaptive import due_entries
from sitewarden_crawler.links import page_key

SEEDS_AT_ONCE = 1000


async def seed_frontier(db: CrawlDb, run: RunRecord) -> RunRecord:
    """It may be repeated. A run that starts from more than one URL cannot end before it has been through here."""
    job = run.job
    if not run.unseeded:
        if not run.many_seeds and not job.only_due:
            await db.frontier.add([_seed(run, page_key(job.url), job.url, 0)])
        return run
    seeds = {page_key(url): url for url in reversed((job.url, *job.seeds))}
    entries = [_seed(run, key, url, number) for number, (key, url) in enumerate(reversed(seeds.items()))]
    now, resting, seeded = time.time(), 0, 0
    if job.only_due:
        # The pages that keep their place without a visit count too, or the website would grow at every run.
        resting = await db.pages.count_resting(run.website_id, now)
        async for due in due_entries(db, run, set(seeds), now):
            await db.frontier.add(due)
            seeded += len(due)
    for start in range(0, len(entries), SEEDS_AT_ONCE):
        some = entries[start : start + SEEDS_AT_ONCE]
        if job.only_due:
            known = await db.pages.known(run.website_id, [entry.key for entry in some])
            some = [entry for entry in some if entry.key not in known or not known[entry.key].due]
        await db.frontier.add(some)
        seeded += len(some)
    if not seeded:
        await db.frontier.add(entries[:1])
        resting = max(0, resting - 1)

    def done(run: RunRecord) -> RunRecord | None:
        # The run is read at every batch, so it does not carry its seeds further.
        changes = {
            "unseeded": False,
            "job": run.job.model_copy(update={"seeds": ()}),
            "pages_discovered": run.pages_discovered + max(0, seeded - 1),
            "budget_spent": run.budget_spent + resting,
        }
        return run.model_copy(update=changes) if run.unseeded else None

    return await db.runs.update(run, done) or await db.runs.get(run.crawl_run_id) or run


def _seed(run: RunRecord, key: str, url: str, number: int) -> Entry:
    return Entry(run.crawl_run_id, key, url, domain_of(url), depth=0, priority=0, sequence=number, start=True, rank=1)
