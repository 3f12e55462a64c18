"""What is added to a change after it was found, and how changes are looked up, on SQLite and on MongoDB."""

from datetime import timedelta
from itertools import product

from sitewarden.clock import utc_now
from sitewarden.crawldb.port import ChangeFilter
from sitewarden.crawldb.records import ChangeRecord, Position, Reply, Sighting, Snapshot, microseconds
from sitewarden.messages import Opinion
from sitewarden.severity import Severity
from tests.support.records import URL, a_change

OPINION = Opinion(type="defacement", severity="high", reason="It is a boast.", model="small")


def a_record(**fields):
    return a_change(ChangeRecord, **{"website_id": 1, "crawl_run_id": "run", "customer_id": 1, "pool": "p"} | fields)


async def test_an_opinion_only_raises_a_severity_and_outlasts_a_repeated_add(db):
    await db.changes.add([change := a_record(severity="low")])
    await db.changes.set_opinion(change.id, OPINION, Severity.HIGH)
    await db.changes.set_opinion(change.id, OPINION, Severity.MEDIUM)
    await db.changes.set_opinion("unknown", OPINION, Severity.HIGH)
    await db.changes.add([change])
    [stored] = await db.changes.page(ChangeFilter(1, min_severity=Severity.HIGH), None, 9)
    assert (stored.severity, stored.opinion) == ("high", OPINION)


async def test_an_acknowledgement_is_the_owners_keeps_its_first_time_and_can_be_taken_back(db):
    await db.changes.add(changes := [a_record(id="own"), a_record(id="other", customer_id=2)])

    async def times():
        return {change.id: change.acknowledged_at for change in await db.changes.get_many(["own", "other"])}

    await db.changes.acknowledge(1, ["own", "other"], first := utc_now())
    await db.changes.acknowledge(1, ["own"], first + timedelta(hours=1))
    await db.changes.add(changes)
    assert await times() == {"own": first, "other": None}
    await db.changes.acknowledge(1, ["own"], None)
    assert await times() == {"own": None, "other": None}


async def test_every_mix_of_filters_lists_and_counts_what_passes_newest_first(db):
    start, fields = utc_now(), ("customer_id", "website_id", "crawl_run_id", "type", "severity")
    changes = [
        a_record(id=f"{n:02}", detected_at=start + timedelta(seconds=n % 7), **dict(zip(fields, values, strict=True)))
        for n, values in enumerate(product((1, 2), (1, 2), "rs", "ab", Severity))
    ]
    await db.changes.add(changes)
    await db.changes.acknowledge(1, seen := {change.id for change in changes[::3]}, start)
    changes.sort(key=lambda change: (change.detected_at, change.id), reverse=True)
    spans = [("info", "critical"), ("low", "high"), ("high", "low")]
    for website, run, kind, state, span in product((None, 2), (None, "r"), (None, "b"), (None, True, False), spans):
        low, high = map(Severity, span)
        wanted = ChangeFilter(1, website, run, low, high, kind, state)
        passing = [
            change.id
            for change in changes
            if change.customer_id == 1 and low.rank <= change.severity.rank <= high.rank
            if website in (None, change.website_id) and run in (None, change.crawl_run_id)
            if kind in (None, change.type) and state in (None, change.id in seen)
        ]
        listed = await db.changes.page(wanted, None, 3)
        if listed:
            listed += await db.changes.page(wanted, Position(microseconds(listed[-1].detected_at), listed[-1].id), 99)
        assert [change.id for change in listed] == passing
        assert await db.changes.count(wanted, 10) == min(len(passing), 10)
    assert (await db.changes.types(1), await db.changes.types(3)) == (["a", "b"], [])


async def test_a_change_leads_to_its_snapshots(db):
    ids = {"website_id": 1, "crawl_run_id": "run", "page_key": "k"}
    reply = Reply(body_id="b", body_digest="d", size=1, url=URL, status=200, headers=(), date=None)
    await db.snapshots.add([snapshot := Snapshot(id="s", page_version=1, taken_at=utc_now(), reply=reply, **ids)])
    sightings = [Sighting(id=name, change_id="c", url=URL + name, before=None, after="s", **ids) for name in "cab"]
    await db.changes.add_sightings(sightings)
    assert await db.changes.sightings(1, "c", 2) == sightings[1:]
    assert await db.changes.sightings(2, "c", 2) == []
    assert await db.snapshots.get_many(["s", "unknown"]) == {"s": snapshot}
