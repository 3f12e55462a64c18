import random
from datetime import timedelta
from itertools import count

import pytest

from sitewarden.archive import expiry, pruning
from sitewarden.archive.pruning import Pruned, prune
from sitewarden.clock import utc_now
from sitewarden.crawldb.records import Kind, Sighting
from sitewarden.crawldb.records.inventory import Decision
from sitewarden.crawldb.sqlite import SqliteCrawlDb
from sitewarden.kinds import key_of
from sitewarden.retention import Retention
from tests.support.archives import History, days_ago
from tests.support.records import URL, a_website
from tests.support.site import html, reply


def pruned(db, *, hours_on=1, dry_run=False, **limits):
    """By default so much later that no body counts as just stored."""
    return prune(db, a_website(), Retention(**limits), utc_now() + timedelta(hours=hours_on), dry_run=dry_run)


async def edited(db, *ages, website_id=1, **options):
    """The page `a`, whose content at each age in days is that number, each time in a run of its own."""
    history = History(db, website_id)
    for age in ages:
        await history.edit("a", b"%d" % age, days_ago(age), run=await history.run(days_ago(age)), **options)
    return history


async def test_without_limits_nothing_is_removed(db):
    history = await edited(db, 900, 800, 700)
    assert await pruned(db) == await pruned(db, max_days=0, max_runs=0) == Pruned()
    assert (len(await history.contents("a")), len(await history.changes()), len(await history.runs())) == (3, 2, 3)


async def test_by_age_the_page_can_still_be_shown_as_of_any_day_within_the_limit(db):
    history, other = await edited(db, 90, 80, 70, 10, change=False), await edited(db, 90, 80, 70, website_id=2)
    assert await pruned(db, max_days=30) == Pruned(snapshots=2, runs=3)
    assert await history.contents("a") == [b"70", b"10"]
    assert await history.bodies() == {b"70", b"10"}
    assert await other.contents("a") == [b"90", b"80", b"70"]
    assert (len(await other.changes()), len(await other.runs())) == (2, 3)


async def test_the_baseline_and_the_latest_run_stay_however_old(db):
    history = await edited(db, 900, 800)
    (change,), last_run = await history.changes(), (await history.runs())[-1]
    assert await pruned(db, max_days=1) == Pruned(changes=1, snapshots=1, runs=1)
    assert (await history.contents("a"), await history.runs()) == ([b"800"], [last_run])
    assert await db.changes.sightings(1, change.id, 10) == []


async def test_a_baseline_that_is_older_than_the_latest_snapshot_stays_until_the_page_lets_go(db):
    history = await edited(db, 90, change=False)
    for age in (80, 70):
        await history.edit("a", b"%d" % age, days_ago(age), change=False, baseline_stays=True)
    await pruned(db, max_snapshots=1)
    assert await history.contents("a") == [b"90", b"70"]
    page = await history.page("a")
    await db.pages.swap_many([page.model_copy(update={"baseline": page.last_seen, "version": page.version + 1})])
    await pruned(db, max_snapshots=1, hours_on=26)
    assert await history.bodies() == {b"70"}


async def test_a_kept_change_keeps_its_two_snapshots_and_its_run_until_it_goes(db):
    history = await edited(db, 5, 4, 3, 2, 1)
    runs, limits = await history.runs(), {"max_snapshots": 1, "max_runs": 1, "max_changes": 2}
    assert await pruned(db, **limits) == Pruned(changes=2, snapshots=2, runs=3)
    assert (await history.contents("a"), await history.runs()) == ([b"3", b"2", b"1"], runs[3:])
    await history.change("elsewhere", utc_now())
    assert await pruned(db, **limits) == Pruned(changes=1, snapshots=1, runs=1)
    assert (await history.contents("a"), await history.runs()) == ([b"2", b"1"], runs[4:])


async def test_noise_does_not_displace_real_changes(db):
    history = await edited(db, 9, 8)
    for age in (3, 2, 1):
        await history.change("a", days_ago(age), severity="info")
    await pruned(db, max_changes=1)
    assert [change.severity for change in await history.changes()] == ["info", "low"]


async def test_a_run_that_is_not_closed_keeps_itself_and_its_changes(db):
    history = History(db)
    run = await history.run(days_ago(9), closed=False)
    await history.change("a", days_ago(9), run=run)
    latest = await history.run(days_ago(1))
    assert await pruned(db, max_days=2) == Pruned()
    await db.runs.update(await db.runs.get(run), lambda run: run.model_copy(update={"closed": True}))
    await pruned(db, max_days=2)
    assert (await history.changes(), await history.runs()) == ([], [latest])


async def test_a_change_stays_until_it_is_published(db):
    history = History(db)
    change = await history.change("a", days_ago(9), run=await history.run(days_ago(9)), published=False)
    assert await pruned(db, max_days=2) == Pruned()
    await db.changes.mark_published([change.id])
    assert await pruned(db, max_days=2) == Pruned(changes=1)


async def test_a_body_stays_while_any_snapshot_has_it_as_body_or_screenshot(db):
    history = History(db)
    await history.edit("b", b"shared", days_ago(9), screenshot=b"same picture")
    await history.edit("a", b"shared", days_ago(9), screenshot=b"old picture")
    await history.edit("a", b"own", days_ago(8), screenshot=b"same picture", change=False)
    await history.edit("a", b"new", days_ago(7), change=False)
    await pruned(db, max_snapshots=1)
    assert await history.bodies() == {b"shared", b"same picture", b"new"}


async def test_a_body_that_a_crawler_stores_again_just_before_it_would_go_stays(db, monkeypatch):
    history = await edited(db, 9, 8, change=False)
    first_stored, is_used = utc_now(), db.archive.is_used

    async def found_unused_and_then_stored(*arguments):
        answer = await is_used(*arguments)
        await history.body(b"9")
        return answer

    with monkeypatch.context() as patch:
        patch.setattr(db.archive, "is_used", found_unused_and_then_stored)
        await prune(db, a_website(), Retention(max_snapshots=1), first_stored + pruning.LONGEST_WRITE)
    assert (await history.contents("a"), await history.bodies()) == ([b"8"], {b"9", b"8"})
    # The crawler died before it wrote its snapshot.
    await pruned(db, max_snapshots=1)
    assert await history.bodies() == {b"8"}


async def test_what_a_crawler_is_still_writing_stays(db):
    history = await edited(db, 9)
    (first,) = await history.snapshots("a")
    racing = [{"id": name, "page_version": 2, "taken_at": utc_now(), "follows": "earlier"} for name in "xy"]
    await db.snapshots.add([first.model_copy(update=fields) for fields in racing])
    assert await pruned(db, max_snapshots=1) == Pruned()


async def test_a_dry_run_counts_what_a_real_one_removes_and_writes_nothing(db):
    history = await edited(db, 6, 5, 4, 3, 2, 1)
    limits = {"max_snapshots": 1, "max_runs": 1, "max_changes": 2}
    assert await pruned(db, **limits, dry_run=True) == Pruned(changes=3, snapshots=3, runs=4, spared_snapshots=2)
    assert (len(await history.contents("a")), len(await history.changes()), len(await history.runs())) == (6, 5, 6)
    assert await db.archive.leftovers.waiting([1]) == set()
    assert await pruned(db, **limits) == Pruned(changes=3, snapshots=3, runs=4)


async def test_a_change_on_more_pages_than_are_read_at_once_goes_with_all_its_sightings(db, monkeypatch):
    monkeypatch.setattr(pruning, "AT_ONCE", 1)
    change = await History(db).change("a", days_ago(9))
    same = {"website_id": 1, "crawl_run_id": "r", "change_id": change.id, "before": None, "after": None}
    await db.changes.add_sightings([Sighting(id=f"{n}", page_key=f"{n}", url=f"{URL}{n}", **same) for n in range(25)])
    await pruned(db, max_days=1)
    assert await db.changes.sightings(1, change.id, 10) == []


class Crash(Exception):
    pass


class Watched:
    """The database, with a hook before each call."""

    def __init__(self, target, hook):
        self._target, self._hook = target, hook

    def __getattr__(self, name):
        found = getattr(self._target, name)
        if not callable(found):
            return Watched(found, self._hook)
        self._hook(name)
        return found


async def test_a_pass_costs_by_what_is_due_and_not_by_what_is_kept(sqlite_db):
    history, calls = History(sqlite_db), []
    limits = {"max_snapshots": 1, "max_runs": 1, "max_days": 30}
    for number in range(40):
        for age in (9, 8):
            await history.edit(f"{number}", b"%d" % age, days_ago(age), run=await history.run(days_ago(age)))
    await pruned(sqlite_db, **limits)
    await pruned(Watched(sqlite_db, calls.append), **limits, hours_on=2)
    assert len(calls) < 20


async def test_a_crash_at_any_step_loses_nothing_that_is_kept_and_the_next_pass_finishes(sqlite_db):
    limits, steps = Retention(max_snapshots=1, max_runs=1, max_changes=1), 0
    for steps in count(1):
        history, writes = await edited(sqlite_db, 4, 3, 2, 1, website_id=steps), count(1)
        changes, website, now = await history.changes(), a_website(id=steps), utc_now() + timedelta(hours=1)

        def crash(call, writes=writes, at=steps):
            if call.startswith(("add", "drop", "save")) and next(writes) == at:
                raise Crash

        try:
            await prune(Watched(sqlite_db, crash), website, limits, now)
            break
        except Crash:
            kept = {snapshot.id for snapshot in await history.snapshots("a")}
        assert len(await history.contents("a")) >= 2
        for change in await history.changes():
            (seen,) = await sqlite_db.changes.sightings(steps, change.id, 9)
            assert {seen.before, seen.after} <= kept
            assert await sqlite_db.runs.get(change.crawl_run_id)
        await prune(sqlite_db, website, limits, now + timedelta(hours=1))
        assert (await history.bodies(), len(await history.runs())) == ({b"2", b"1"}, 1)
        assert await history.changes() == changes[:1]
        assert len(await sqlite_db.archive.sightings_of(steps, [change.id for change in changes], 9)) == 1
        assert await sqlite_db.archive.leftovers.waiting([steps]) == set()
    assert steps > 10


@pytest.mark.parametrize("seed", range(4))
async def test_pruning_day_by_day_ends_as_pruning_once_does(tmp_path, seed, monkeypatch):
    monkeypatch.setattr(pruning, "AT_ONCE", 2)
    monkeypatch.setattr(expiry, "AT_ONCE", 2)
    start, results = utc_now() + timedelta(days=1), []
    for daily in (True, False):
        await (db := SqliteCrawlDb(tmp_path / f"{daily}.db")).migrate()
        history, choose = History(db), random.Random(seed)
        limits = Retention(**{name: choose.choice([0, 2, 5]) for name in Retention.model_fields})
        for day in range(20):
            run = await history.run(when := start + timedelta(days=day))
            key, content = choose.choice("abc"), b"%d" % choose.randrange(8)
            await history.edit(key, content, when, run=run, change=choose.random() < 0.6)
            if daily or day == 19:
                await prune(db, a_website(), limits, when + timedelta(hours=1))
        kept = [await history.contents(key) for key in "abc"]
        assert await history.bodies() == {content for contents in kept for content in contents}
        results.append((kept, [change.detected_at for change in await history.changes()], len(await history.runs())))
        await db.close()
    assert results[0] == results[1]


async def test_a_pruned_website_is_still_compared_with_its_baseline(crawling, site):
    for word in ("open", "shut", "flooded"):
        site.pages["/"] = html(f"The lock is {word}.")
        await crawling.check(site.url())
    assert await pruned(crawling.db, max_days=1, hours_on=72) == Pruned(changes=2, snapshots=2, runs=2)
    assert (await crawling.check(site.url())).changes == []
    site.pages["/"] = html("The lock is open.")
    (change,) = (await crawling.check(site.url())).alerts
    assert (change.old, change.new) == ("The lock is flooded.", "The lock is open.")


async def test_the_approved_code_of_a_script_stays_until_the_approval_ends(crawling, site):
    db, key = crawling.db, key_of(Kind.SCRIPT, site.url("/pay.js"))
    site.pages["/"] = html("Pay here.", head="<script src=/pay.js></script>")
    for code in ("pay(1)", "pay(2)", "pay(3)"):
        site.pages["/pay.js"] = reply(body=code, content_type="text/javascript")
        await crawling.check(site.url(), watch_scripts=True)
    (stocked,), first = await db.inventory.stocked(1), (await History(db).snapshots(key))[0]
    for approved, hours_on, kept in ((True, 72, [b"pay(1)", b"pay(3)"]), (False, 100, [b"pay(3)"])):
        decision = Decision(approved=approved, by="editor", at=utc_now(), reason="Read", snapshot_id=first.id)
        await db.inventory.decide(1, stocked.item.id, decision)
        await pruned(db, max_days=1, hours_on=hours_on)
        assert await History(db).contents(key) == kept


def test_a_website_overrides_the_operators_limits_and_zero_lifts_one():
    limits = Retention(max_days=0, max_runs=5).over(Retention(max_days=30, max_snapshots=3, max_runs=9))
    assert limits == Retention(max_days=0, max_snapshots=3, max_runs=5)
