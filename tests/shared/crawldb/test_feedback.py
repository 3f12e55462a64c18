import asyncio
from datetime import timedelta

from sitewarden.clock import utc_now
from sitewarden.crawldb.port import ChangeFilter
from sitewarden.crawldb.records import ChangeRecord, Sighting
from sitewarden.crawldb.records.changes import Feedback
from sitewarden.ids import random_id
from tests.support.records import URL, a_change


async def stored(db, url=URL, **fields):
    change = a_change(ChangeRecord, **{"website_id": 1, "crawl_run_id": "r", "customer_id": 1, "pool": "p"} | fields)
    ids = {"id": random_id(), "website_id": change.website_id, "crawl_run_id": "r", "change_id": change.id}
    await db.changes.add_sightings([Sighting(**ids, page_key="k", url=url, before=None, after=None)])
    assert await db.changes.add([change]) == {change.id}
    return change


async def test_feedback_is_given_by_one_of_many_and_outlives_a_repeat_of_its_change(db):
    change, feedback = await stored(db), Feedback(verdict="noise", at=utc_now(), rule="p", added=True)
    assert sum(await asyncio.gather(*(db.changes.swap_feedback(change.id, None, feedback) for _ in range(4)))) == 1
    assert await db.changes.add([change]) == await db.changes.add([]) == set()
    [read] = await db.changes.get_many([change.id])
    assert read.feedback == feedback
    assert [await db.changes.swap_feedback(change.id, read.feedback, None) for _ in range(2)] == [True, False]
    assert (await db.changes.get_many([change.id]))[0].feedback is None


async def test_changes_and_their_feedback_are_counted_by_customer_website_and_time(db):
    since = utc_now() - timedelta(days=1)
    for fields in ({}, {"website_id": 2}, {"customer_id": 2, "website_id": 3}, {"detected_at": since - timedelta(1)}):
        await db.changes.swap_feedback((await stored(db, **fields)).id, None, Feedback(verdict="noise", at=since))
    await stored(db)
    assert [await db.changes.count_feedback(1, each, since) for each in (None, 2, 3)] == [
        {"noise": 2},
        {"noise": 1},
        {},
    ]
    filters = [{"since": since}, {"website_ids": (2, 3)}, {"website_ids": ()}, {"website_ids": (2,), "website_id": 1}]
    assert [await db.changes.count(ChangeFilter(1, **each), 10) for each in filters] == [3, 1, 0, 0]


async def test_a_page_has_its_newest_changes(db):
    changes = [await stored(db) for _ in range(3)]
    await stored(db, url=f"{URL}other")
    await stored(db, website_id=2)
    assert [change.id for change in await db.changes.of_page(1, URL, 2)] == [changes[2].id, changes[1].id]
