"""How is a website's history cut down to its limits? Changes first, and then what only they were holding.

What a removal sets free is noted as a leftover beforehand, so the next pass finishes whatever a crash interrupts.
"""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from sitewarden.archive.expiry import AT_ONCE, expired
from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.bodies import LONGEST_WRITE
from sitewarden.crawldb.port import ChangeFilter
from sitewarden.crawldb.records import NEWEST, Position, RunRecord, Snapshot, microseconds
from sitewarden.crawldb.records.archive import Leftover, Progress, Subject
from sitewarden.retention import Retention
from sitewarden.severity import Severity
from sitewarden.websites import Website

LOOK_AGAIN = timedelta(days=1)
"""At what was due but still in use."""

_NOISE_AND_THE_REST = ((Severity.INFO, Severity.INFO), (Severity.LOW, Severity.CRITICAL))


@dataclass(slots=True)
class Pruned:
    changes: int = 0
    snapshots: int = 0
    runs: int = 0
    spared_snapshots: int = 0
    """Past a limit, but a baseline or shown by a kept change. Only a dry run counts them."""


async def prune(db: CrawlDb, website: Website, limits: Retention, now: datetime, *, dry_run: bool = False) -> Pruned:
    """Raises BucketUnavailable, but only after all that does not need the bucket."""
    return await _Pass(db, website, limits, now, dry_run).run()


class _Pass:
    def __init__(self, db: CrawlDb, website: Website, limits: Retention, now: datetime, dry_run: bool) -> None:
        self._db = db
        self._archive = db.archive
        self._website = website
        self._limits = limits
        self._now = now
        self._is_dry = dry_run
        self._oldest = now - timedelta(days=limits.max_days) if limits.max_days else None
        self._cutoff = microseconds(self._oldest) if self._oldest else 0
        self._runs_from = 0
        self._as_if_gone: set[str] = set()
        """The changes that a dry run would have removed."""
        self._pruned = Pruned()

    async def run(self) -> Pruned:
        archive, website_id, limits = self._archive, self._website.id, self._limits.model_dump_json()
        done = await archive.progress(website_id)
        if self._is_dry or done.limits != limits:
            done = Progress()
        self._runs_from = await self._first_kept_run()
        if not self._is_dry:
            await self._finish_leftovers()
        for severities in _NOISE_AND_THE_REST:
            await self._prune_changes(*severities)
        await self._prune_snapshots(done)
        await self._prune_runs(done.runs)
        if not self._is_dry:
            counted = microseconds(self._now - LONGEST_WRITE)
            progress = Progress(limits=limits, counted=counted, aged=self._cutoff, runs=self._runs_from)
            await archive.save_progress(website_id, progress)
            await self._db.snapshots.sweep_objects(website_id, microseconds(self._now))
        return self._pruned

    async def _note(self, subject: Subject, names: Iterable[str], wait: timedelta) -> list[Leftover]:
        leftovers = [Leftover(self._website.id, subject, name, microseconds(self._now + wait)) for name in names]
        if not self._is_dry:
            await self._archive.leftovers.add(leftovers)
        return leftovers

    @asynccontextmanager
    async def _freeing(self, subject: Subject, names: Collection[str]) -> AsyncIterator[None]:
        """They are looked at after the block. Another pass leaves them alone until this one must be dead."""
        leftovers = await self._note(subject, names, LONGEST_WRITE)
        yield
        await self._finish(subject, leftovers)

    async def _finish_leftovers(self) -> None:
        due, website_id, now = self._archive.leftovers.due, self._website.id, microseconds(self._now)
        for subject in (Subject.CHANGE, Subject.PAGE, Subject.RUN, Subject.BODY):
            while leftovers := await due(website_id, subject, now, AT_ONCE):
                await self._finish(subject, leftovers)

    async def _finish(self, subject: Subject, leftovers: Sequence[Leftover]) -> None:
        names = {leftover.name for leftover in leftovers}
        match subject:
            case Subject.CHANGE:
                await self._remove_changes(names)
            case Subject.PAGE:
                for key in names:
                    await self._thin_out(key)
            case Subject.RUN:
                await self._remove_runs(await self._db.runs.get_many(names))
            case Subject.BODY:
                await self._remove_bodies(names)
        await self._archive.leftovers.drop(leftovers)

    async def _prune_changes(self, least: Severity, most: Severity) -> None:
        website, count = self._website, self._limits.max_changes
        wanted = ChangeFilter(website.customer_id, website.id, min_severity=least, max_severity=most)
        before = Position(max(self._cutoff, (count and await self._archive.nth_change(wanted, count)) or 0), "")
        while before.microseconds and (changes := await self._db.changes.page(wanted, before, AT_ONCE)):
            before = Position(microseconds(changes[-1].detected_at), changes[-1].id)
            runs = await self._db.runs.get_many({change.crawl_run_id for change in changes})
            # A run that is not closed may still add to its changes, and any run may have some yet to publish.
            still_open = {run.crawl_run_id for run in runs if not run.closed}
            for pool in {run.pool for run in runs}:
                still_open.update(await self._db.changes.overdue_runs(pool, self._now))
            due = [change.id for change in changes if change.crawl_run_id not in still_open]
            self._pruned.changes += len(due)
            if self._is_dry:
                self._as_if_gone.update(due)
                continue
            async with self._freeing(Subject.RUN, [run.crawl_run_id for run in runs if run.closed]):
                await self._finish(Subject.CHANGE, await self._note(Subject.CHANGE, due, LONGEST_WRITE))

    async def _remove_changes(self, ids: Collection[str]) -> None:
        await self._archive.drop("changes", ids)
        while sightings := await self._archive.sightings_of(self._website.id, ids, 10 * AT_ONCE):
            async with self._freeing(Subject.PAGE, {sighting.page_key for sighting in sightings}):
                await self._archive.drop("sightings", [sighting.id for sighting in sightings])

    async def _prune_snapshots(self, done: Progress) -> None:
        """A page has one more to lose only when it changes, or when an old change passes the age limit."""
        stretches = [(done.aged, self._cutoff)] if self._cutoff else []
        stretches += [(done.counted, NEWEST.microseconds)] if self._limits.max_snapshots else []
        seen: set[str] = set()
        for start, end in stretches:
            after = Position(start, "")
            while found := await self._archive.replacements(self._website.id, after, end, AT_ONCE):
                after = Position(microseconds(found[-1].taken_at), found[-1].id)
                for key in (keys := {snapshot.page_key for snapshot in found} - seen):
                    await self._thin_out(key)
                seen |= keys

    async def _thin_out(self, key: str) -> None:
        website_id, has_baselines = self._website.id, False
        async for free, baselines in expired(self._db, website_id, key, self._oldest, self._limits.max_snapshots):
            shown = self._held(await self._archive.changes_showing(website_id, [snapshot.id for snapshot in free]))
            await self._remove_snapshots([snapshot for snapshot in free if snapshot.id not in shown])
            self._pruned.spared_snapshots += baselines + len(shown) if self._is_dry else 0
            has_baselines = has_baselines or baselines > 0
        if has_baselines:
            await self._note(Subject.PAGE, [key], LOOK_AGAIN)

    def _held(self, by_changes: Iterable[tuple[str, str]]) -> set[str]:
        return {held for held, change_id in by_changes if change_id not in self._as_if_gone}

    async def _remove_snapshots(self, snapshots: Sequence[Snapshot]) -> None:
        self._pruned.snapshots += len(snapshots)
        if snapshots and not self._is_dry:
            bodies = {body_id for s in snapshots for body_id in (s.reply.body_id, s.screenshot_id) if body_id}
            async with self._freeing(Subject.BODY, bodies):
                await self._archive.drop("snapshots", [snapshot.id for snapshot in snapshots])

    async def _remove_bodies(self, ids: Collection[str]) -> None:
        """A crawler stores a body before its snapshot, so one that was stored lately may be about to be used."""
        unused = [body_id for body_id in ids if not await self._archive.is_used(self._website.id, body_id)]
        await self._db.snapshots.drop_bodies(unused, stored_before=self._now - LONGEST_WRITE)
        await self._note(Subject.BODY, await self._archive.stored_bodies(unused), LONGEST_WRITE)

    async def _first_kept_run(self) -> int:
        """The latest always stays: admission goes by it."""
        website_id, count = self._website.id, self._limits.max_runs
        by_age = min(self._cutoff, await self._archive.nth_run(website_id, 1) or 0) if self._cutoff else 0
        return max(by_age, (count and await self._archive.nth_run(website_id, count)) or 0)

    async def _prune_runs(self, looked_until: int) -> None:
        before = Position(self._runs_from, "")
        while before.microseconds > looked_until and (
            runs := await self._db.runs.page(self._website.id, before, AT_ONCE)
        ):
            before = Position(microseconds(runs[-1].queued_at), runs[-1].crawl_run_id)
            await self._remove_runs([run for run in runs if microseconds(run.queued_at) >= looked_until])

    async def _remove_runs(self, runs: Sequence[RunRecord]) -> None:
        due = [run for run in runs if microseconds(run.queued_at) < self._runs_from]
        await self._note(Subject.RUN, [run.crawl_run_id for run in due if not run.closed], LOOK_AGAIN)
        if closed := {run.crawl_run_id for run in due if run.closed}:
            gone = closed - self._held(await self._archive.changes_of_runs(closed))
            self._pruned.runs += len(gone)
            if not self._is_dry:
                await self._archive.drop("runs", gone)
