"""How does a run take pages from its frontier, and write down what came of them?"""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

import structlog

from sitewarden.clock import utc_now
from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import COUNTED, Entry, Kind, Page, RunRecord, Standing, State
from sitewarden_crawler import duplicates, links, tally, traps
from sitewarden_crawler.metrics import PAGES
from sitewarden_crawler.replies import disposable
from sitewarden_crawler.sightings import record_changes
from sitewarden_crawler.visit import Visit

MAX_REMEMBERED_LINKS = 50_000

log = structlog.get_logger()


class Batches:
    """Works for one run on one domain, for the length of one slice."""

    def __init__(self, db: CrawlDb, domain: str) -> None:
        self._db = db
        self._domain = domain
        # Most links and scripts are on every page, and need to reach the database once.
        self._depths: dict[tuple[str, Kind, bool], int] = {}
        self._inventory: set[str] = set()

    async def take(self, run: RunRecord, limit: int, under_way: Sequence[Entry]) -> list[tuple[Entry, Page]] | None:
        """Of one depth, so that each page is found by its shortest way. None if nothing is due."""
        due = await self._db.frontier.due(self._domain, run.crawl_run_id, time.time(), limit + len(under_way))
        if not due:
            return None
        begun = {entry.key for entry in under_way}
        level = [e for e in takewhile(lambda entry: entry.priority == due[0].priority, due) if e.key not in begun]
        pages = await self._db.pages.get_many(run.website_id, [entry.key for entry in level])
        taken, budget = [], run.job.max_pages - run.budget_spent - sum(entry.costs for entry in under_way)
        for entry in await self._outside_traps(run, level, pages):
            budget -= entry.costs
            if not entry.costs or budget >= 0:
                taken.append(entry)
        return [(e, pages.get(e.key) or Page(website_id=run.website_id, key=e.key, url=e.url)) for e in taken]

    async def _outside_traps(self, run: RunRecord, entries: list[Entry], pages: dict[str, Page]) -> list[Entry]:
        """Skip those past their family's allowance. A page that is watched already uses it up, but always passes."""
        counts = dict(run.trapped)
        passed, stopped = [], []
        for entry in entries:
            if entry.trap and entry.costs:
                count = traps.count_page(entry.trap, counts)
                is_watched = entry.key in pages and pages[entry.key].standing is not Standing.NEW
                if count > traps.allowance(entry.trap) and not is_watched:
                    stopped.append(replace(entry, state=State.SKIPPED))
                    continue
            passed.append(entry)
        if stopped:
            await self._db.runs.update(run, partial(tally.after_traps, stopped))
            await self._db.frontier.save(stopped)
        return passed

    async def write(self, run: RunRecord, visits: Sequence[Visit]) -> set[str]:
        """Returns the other domains that now have work.

        The order makes a crash at any point harmless. What a page refers to, its changes and its links are stored
        before the page moves on, and its entry is done only after that.
        """
        db = self._db
        if twins := {key for visit in visits for key in duplicates.twins(visit, run)}:
            duplicates.merge(visits, await db.pages.get_many(run.website_id, twins), run)
        if start := next((visit.page.last_seen for visit in visits if visit.is_start and visit.follow), None):
            run = await db.runs.update(run, lambda run: run.model_copy(update={"landing": start.url})) or run

        await db.snapshots.add_bodies([body for visit in visits for body in visit.bodies])
        await db.snapshots.add([visit.snapshot for visit in visits if visit.snapshot])
        await record_changes(db.changes, run, visits)
        await self._write_inventory(run, visits)
        found = await self._entries(run, visits, run.site) if run.site else []
        await db.frontier.add([entry for entry in found if entry.kind not in COUNTED])
        discovered = await db.frontier.add([entry for entry in found if entry.kind in COUNTED])
        await self._write_pages(visits)
        await self._count(run, visits, discovered)
        return {entry.domain for entry in (*found, *(visit.entry for visit in visits))} - {self._domain}

    async def _write_inventory(self, run: RunRecord, visits: Sequence[Visit]) -> None:
        new = {item for visit in visits for item in visit.inventory} - self._inventory
        await self._db.pages.add_inventory(run.website_id, run.crawl_run_id, new)
        self._inventory |= new

    async def _entries(self, run: RunRecord, visits: Sequence[Visit], site: str) -> list[Entry]:
        if len(self._depths) > MAX_REMEMBERED_LINKS:
            self._depths.clear()
        found: dict[tuple[str, Kind, bool], links.Lead] = {}
        for visit in visits:
            for lead in links.leads(visit, run.job, site):
                if lead.depth < self._depths.get(link := (lead.url, lead.kind, lead.if_watched), lead.depth + 1):
                    self._depths[link] = lead.depth
                    if lead.depth < found.setdefault(slot := (lead.key, lead.kind, lead.if_watched), lead).depth:
                        found[slot] = lead
        standings = await self._db.pages.standings(run.website_id, {key for key, *_ in found}) if found else {}
        return list(links.entries(run.crawl_run_id, found.values(), standings))

    async def _write_pages(self, visits: Sequence[Visit]) -> None:
        changed = [visit for visit in visits if visit.page.version > visit.before.version]
        stored = await self._db.pages.swap_many([visit.page for visit in changed])
        outlived = (visit.before.body_ids - visit.page.body_ids for visit in changed if visit.page.key in stored)
        await self._db.snapshots.drop_bodies([body_id for body_ids in outlived for body_id in disposable(body_ids)])

    async def _count(self, run: RunRecord, visits: Sequence[Visit], discovered: int) -> None:
        """The run learns of a failure before the entry is done, so it cannot end without its reason."""

        def counted(run: RunRecord) -> RunRecord | None:
            changes = tally.after_batch(run, visits, discovered) | {"touched_at": utc_now(), "revivals": 0}
            return None if run.status.ended else run.model_copy(update=changes)

        run = await self._db.runs.update(run, counted) or run
        await self._db.frontier.save([visit.entry for visit in visits])
        if run.budget_spent >= run.job.max_pages:
            await self._db.frontier.skip_unpaid(run.crawl_run_id)
        for visit in visits:
            if visit.entry.state is not State.PENDING:
                PAGES.labels(visit.entry.state).inc()
            if visit.failure:
                log.info("page failed", url=visit.entry.url, reason=visit.failure)
