"""How is a domain worked on? In slices: under its lease, for a bounded time, with all its runs taking turns."""

import asyncio
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import timedelta
from itertools import zip_longest

from sitewarden.broker import Broker
from sitewarden.clock import utc_now
from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Entry, Page, RunRecord
from sitewarden.messages import RunStatus, SliceReady
from sitewarden.runtime.loops import pause
from sitewarden.vault import Vault
from sitewarden_crawler.batch import Batches
from sitewarden_crawler.courier import Courier, Postponed
from sitewarden_crawler.lease import Lease
from sitewarden_crawler.lifecycle import Lifecycle, about
from sitewarden_crawler.pace import Bucket
from sitewarden_crawler.visit import Visit
from sitewarden_crawler.visitor import Visitor

SLICE_SECONDS = 10.0
BATCH_SECONDS = 1.0
BATCH_PAGES = 100
BATCH_RUNS = 25
# A longer wait gives up the lease and is spent in the broker.
LONGEST_IDLE = 1.5
# A run of another pool slows ours only while it shows signs of life; a killed `check` leaves one behind.
ALIVE = timedelta(seconds=30)


@dataclass(frozen=True, slots=True)
class Workshop:
    """What all slices of a crawler share."""

    db: CrawlDb
    broker: Broker
    vault: Vault
    lifecycle: Lifecycle
    pool: str
    stop: asyncio.Event

    async def runs_on(self, domain: str) -> list[RunRecord]:
        """The running runs with work there. Entries of any other run are cleared away."""
        run_ids = await self.db.frontier.runs_on(domain)
        runs = {run.crawl_run_id: run for run in await self.db.runs.get_many(run_ids)} if run_ids else {}
        for run_id in run_ids:
            if not (run := runs.get(run_id)) or (run.status.ended and run.pool == self.pool):
                await self.lifecycle.settle(run_id)
        alive = utc_now() - ALIVE
        return [
            run
            for run in runs.values()
            if run.status is RunStatus.RUNNING and (run.pool == self.pool or run.touched_at > alive)
        ]

    def ours(self, runs: list[RunRecord]) -> list[RunRecord]:
        """The one that has waited longest comes first."""
        return sorted((run for run in runs if run.pool == self.pool), key=lambda run: run.touched_at)

    async def wait_on(self, domain: str, runs: list[RunRecord], bucket: Bucket) -> float | None:
        """The seconds until a request can be made for one of these runs, or None if they have no work there."""
        due = await self.db.frontier.next_due(domain, [run.crawl_run_id for run in runs]) if runs else None
        return None if due is None else max(due - time.time(), _held_up(bucket))


def _held_up(bucket: Bucket) -> float:
    now = time.time()
    return 0 if bucket.shut_out(now) else bucket.wait(now)


class Slice:
    def __init__(self, shop: Workshop, domain: str, lease: Lease, courier: Courier) -> None:
        self._shop = shop
        self._domain = domain
        self._lease = lease
        self._courier = courier
        self._visitors: dict[str, Visitor] = {}
        self._batches: defaultdict[str, Batches] = defaultdict(lambda: Batches(shop.db, domain))

    async def work(self) -> None:
        shop, bucket = self._shop, self._lease.bucket
        deadline = time.monotonic() + SLICE_SECONDS
        while time.monotonic() < deadline and not shop.stop.is_set() and not self._lease.wanted:
            runs = await shop.runs_on(self._domain)
            if not (ours := shop.ours(runs)):
                return
            bucket.rate = min(run.job.rate for run in runs)
            bucket.burst = min(run.job.concurrency for run in runs)
            if _held_up(bucket) > BATCH_SECONDS or not await self._batch(ours):
                wait = await shop.wait_on(self._domain, ours, bucket)
                if wait is None or wait > LONGEST_IDLE:
                    return
                await pause(wait, shop.stop)

    async def _batch(self, runs: list[RunRecord]) -> bool:
        """False if nothing was due."""
        bucket = self._lease.bucket
        size = min(BATCH_PAGES, bucket.burst + int(bucket.rate * BATCH_SECONDS) + 1)
        share = max(1, size // min(len(runs), BATCH_RUNS))
        taken: list[tuple[RunRecord, list[tuple[Entry, Page]]]] = []
        for run in runs:
            if (pages := await self._batches[run.crawl_run_id].take(run, share)) is not None:
                taken.append((run, pages))
            if len(taken) >= min(size, BATCH_RUNS):
                break
        turns = zip_longest(*([(run, *page) for page in pages] for run, pages in taken))
        visits = await self._visit_all(deque(task for turn in turns for task in turn if task))
        for run, pages in taken:
            if visits[run.crawl_run_id] or not pages:
                await self._write(run, visits[run.crawl_run_id])
        return bool(taken)

    async def _visit_all(self, tasks: deque[tuple[RunRecord, Entry, Page]]) -> defaultdict[str, list[Visit]]:
        """What is not begun within the batch's time stays in the frontier."""
        visits: defaultdict[str, list[Visit]] = defaultdict(list)
        bucket, deadline = self._lease.bucket, time.monotonic() + BATCH_SECONDS

        async def worker() -> None:
            while tasks and time.monotonic() < deadline and not self._shop.stop.is_set():
                run, entry, page = tasks.popleft()
                try:
                    with about(run):
                        visits[run.crawl_run_id].append(await self._visitor(run).visit(entry, page, run.site))
                except Postponed:
                    await pause(min(_held_up(bucket), BATCH_SECONDS), self._shop.stop)
                    return

        async with asyncio.TaskGroup() as workers:
            for _ in range(min(len(tasks), 1 if bucket.gap else bucket.burst)):
                workers.create_task(worker())
        return visits

    def _visitor(self, run: RunRecord) -> Visitor:
        if run.crawl_run_id not in self._visitors:
            self._visitors[run.crawl_run_id] = Visitor(run, self._shop.db, self._courier, self._shop.vault)
        return self._visitors[run.crawl_run_id]

    async def _write(self, run: RunRecord, visits: list[Visit]) -> None:
        self._lease.confirm()
        # In the frontier's order, so that links are found in the same order whichever reply came first.
        visits.sort(key=lambda visit: visit.entry.sequence)
        with about(run):
            for domain in await self._batches[run.crawl_run_id].write(run, visits):
                await self._shop.broker.publish(SliceReady(domain=domain))
        await self._shop.lifecycle.settle(run.crawl_run_id)
