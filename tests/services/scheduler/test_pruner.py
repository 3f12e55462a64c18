from sitewarden.broker import Broker
from sitewarden.crawldb.records.archive import Leftover, Subject
from sitewarden.retention import Retention
from sitewarden.websites import WebsiteInput
from sitewarden_scheduler import Scheduler
from sitewarden_scheduler.pruner import Pruner
from tests.support.archives import History, days_ago
from tests.support.records import URL
from tests.support.waiting import running, until


async def with_two_snapshots(catalog, db, **fields):
    history = History(db, (await catalog.websites.add(1, WebsiteInput(url=URL, enabled=False, **fields))).id)
    for age in (9, 8):
        await history.edit("a", b"%d" % age, days_ago(age))
    return history


async def test_the_scheduler_prunes_paused_websites_by_their_limits_or_the_operators(
    sqlite_catalog, sqlite_db, embedded_transport
):
    exempt = await with_two_snapshots(sqlite_catalog, sqlite_db, retention={"max_days": 0})
    usual = await with_two_snapshots(sqlite_catalog, sqlite_db)

    async def is_pruned():
        return len(await usual.snapshots("a")) == 1

    async with running(Scheduler(sqlite_catalog, sqlite_db, Broker(embedded_transport), 50, Retention(max_days=1)).run):
        await until(is_pruned)
    assert await exempt.contents("a") == [b"9", b"8"]


async def test_a_second_scheduler_does_not_repeat_the_hours_pass(sqlite_catalog, db):
    history = await with_two_snapshots(sqlite_catalog, db, retention={"max_days": 1})
    await Pruner(sqlite_catalog, db, Retention()).prune_all()
    assert await history.changes() == []
    change = await history.change("a", days_ago(5))
    await Pruner(sqlite_catalog, db, Retention()).prune_all()
    assert [kept.id for kept in await history.changes()] == [change.id]
    assert await db.archive.claim(1, 2**62, unless_since=2**61)


async def test_what_was_begun_is_finished_although_the_limits_are_gone(sqlite_catalog, db):
    history = await with_two_snapshots(sqlite_catalog, db)
    (change,) = await history.changes()
    await db.archive.leftovers.add([Leftover(1, Subject.CHANGE, change.id, 0)])
    await Pruner(sqlite_catalog, db, Retention()).prune_all()
    assert (await history.changes(), await history.contents("a")) == ([], [b"9", b"8"])
    assert await db.archive.leftovers.waiting([1]) == set()
