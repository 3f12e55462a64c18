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
LONGEST_SLICE_SECONDS = 120.0
SLOW_VISIT_SECONDS = 5.0
BATCH_SECONDS = 1.0
BATCH_PAGES = 100
BATCH_RUNS = 25
# A longer wait gives up the lease and is spent in the broker.
LONGEST_IDLE = 1.5
# A run of another pool slows ours only while it shows signs of life; a killed `check` leaves one behind.
ALIVE = timedelta(seconds=30)

Taken = list[tuple[RunRecord, list[tuple[Entry, Page]]]]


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


@dataclass(frozen=True, slots=True)
class _UnderWay:
    run: RunRecord
    entry: Entry
    task: asyncio.Task[Visit | None]
    since: float


class Slice:
    """A visit that outlasts its batch goes on beside the next, so a slow page holds one slot and not the domain."""

    def __init__(self, shop: Workshop, domain: str, lease: Lease, courier: Courier) -> None:
        self._shop = shop
        self._domain = domain
        self._lease = lease
        self._courier = courier
        self._started = time.monotonic()
        self._visitors: dict[str, Visitor] = {}
        self._batches: defaultdict[str, Batches] = defaultdict(lambda: Batches(shop.db, domain))
        self._tasks = asyncio.TaskGroup()
        self._under_way: dict[tuple[str, str], _UnderWay] = {}
        """By run and key, until it is written."""

    async def work(self) -> None:
        shop, bucket, taking = self._shop, self._lease.bucket, True
        async with self._tasks:
            while (taking := taking and self._goes_on()) or self._under_way:
                runs = await shop.runs_on(self._domain)
                ours = shop.ours(runs)
                self._abandon_all_but(ours)
                if ours:
                    bucket.rate = min(run.job.rate for run in runs)
                    bucket.burst = min(run.job.concurrency for run in runs)
                taken = await self._take(ours) if taking and _held_up(bucket) <= BATCH_SECONDS else []
                if taken or self._under_way:
                    await self._visit(taken)
                    await self._write(ours, [run for run, pages in taken if not pages])
                elif (wait := await shop.wait_on(self._domain, ours, bucket)) is not None and wait <= LONGEST_IDLE:
                    await pause(wait, shop.stop)
                else:
                    return

    def _goes_on(self) -> bool:
        """The lease cannot pass on while a slow page is under way, so until then other pages may as well use it."""
        now = time.monotonic()
        slow = any(now - visit.since > SLOW_VISIT_SECONDS for visit in self._under_way.values())
        in_time = now - self._started < (LONGEST_SLICE_SECONDS if slow else SLICE_SECONDS)
        return in_time and not self._shop.stop.is_set() and not self._lease.wanted

    def _abandon_all_but(self, runs: list[RunRecord]) -> None:
        running = {run.crawl_run_id for run in runs}
        for (run_id, _), visit in self._under_way.items():
            if run_id not in running:
                visit.task.cancel()

    async def _take(self, runs: list[RunRecord]) -> Taken:
        bucket, taken = self._lease.bucket, Taken()
        size = min(BATCH_PAGES, bucket.burst + int(bucket.rate * BATCH_SECONDS) + 1)
        share = max(1, size // max(1, min(len(runs), BATCH_RUNS)))
        for run in runs:
            under_way = [visit.entry for visit in self._under_way.values() if visit.entry.run_id == run.crawl_run_id]
            if (pages := await self._batches[run.crawl_run_id].take(run, share, under_way)) is not None:
                taken.append((run, pages))
            if len(taken) >= min(size + len(self._under_way), BATCH_RUNS):
                break
        return taken

    async def _visit(self, taken: Taken) -> None:
        """The runs take turns. What is not begun within the batch's time stays in the frontier."""
        turns = zip_longest(*([(run, *page) for page in pages] for run, pages in taken))
        waiting = deque(page for turn in turns for page in turn if page)
        bucket, deadline = self._lease.bucket, time.monotonic() + BATCH_SECONDS
        busy = {visit.task for visit in self._under_way.values() if not visit.task.done()}
        while (now := time.monotonic()) < deadline:
            while waiting and len(busy) < (1 if bucket.gap else bucket.burst) and not self._shop.stop.is_set():
                run, entry, page = waiting.popleft()
                busy.add(task := self._tasks.create_task(self._visit_one(run, entry, page)))
                self._under_way[run.crawl_run_id, entry.key] = _UnderWay(run, entry, task, now)
            if not busy:
                return
            _, busy = await asyncio.wait(busy, timeout=deadline - now, return_when=asyncio.FIRST_COMPLETED)

    async def _visit_one(self, run: RunRecord, entry: Entry, page: Page) -> Visit | None:
        if run.crawl_run_id not in self._visitors:
            self._visitors[run.crawl_run_id] = Visitor(run, self._shop.db, self._courier, self._shop.vault)
        try:
            with about(run):
                return await self._visitors[run.crawl_run_id].visit(entry, page, run.site)
        except Postponed:
            await pause(min(_held_up(self._lease.bucket), BATCH_SECONDS), self._shop.stop)
            return None

    async def _write(self, running: list[RunRecord], without_pages: list[RunRecord]) -> None:
        """A run that could take no page is written too, since that may be its end."""
        runs = {run.crawl_run_id: run for run in (*(visit.run for visit in self._under_way.values()), *running)}
        done: dict[str, list[Visit]] = {run.crawl_run_id: [] for run in without_pages}
        for (run_id, key), under_way in list(self._under_way.items()):
            if under_way.task.done():
                del self._under_way[run_id, key]
                if not under_way.task.cancelled() and (visit := under_way.task.result()):
                    done.setdefault(run_id, []).append(visit)
        for run_id, visits in done.items():
            self._lease.confirm()
            with about(runs[run_id]):
                for domain in await self._batches[run_id].write(runs[run_id], visits):
                    await self._shop.broker.publish(SliceReady(domain=domain))
            await self._shop.lifecycle.settle(run_id)
