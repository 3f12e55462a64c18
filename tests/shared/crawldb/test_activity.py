from datetime import UTC, datetime, timedelta

from sitewarden.crawldb.records import ChangeRecord, Job, Position, microseconds
from sitewarden.crawldb.records.activity import Outcome
from sitewarden.messages import RunStatus
from tests.support.records import URL, a_change, a_run

NOON = datetime(2030, 5, 2, 12, 0, 0, 123456, UTC)
HOUR = timedelta(hours=1)


def outcome(website_id, status, hours):
    return Outcome.model_validate(vars(a_run(website_id=website_id, status=status, finished_at=NOON + hours * HOUR)))


async def test_a_website_stands_as_its_latest_run_ended_and_remembers_its_last_change(db):
    await db.activity.record(1, outcome(1, "succeeded", 0), changed=True)
    await db.activity.record(1, latest := outcome(1, "failed", 2), changed=False)
    await db.activity.record(1, outcome(1, "partial", 1), changed=False)
    await db.activity.record(1, outcome(2, "succeeded", 1), changed=True)
    await db.activity.record(1, quiet := outcome(3, "succeeded", 5), changed=False)
    await db.activity.record(2, outcome(4, "failed", 0), changed=True)
    assert await db.activity.standings([1, 3, 9]) == {1: (latest, NOON), 3: (quiet, None)}
    assert await db.activity.ended_as(1, [RunStatus.FAILED, RunStatus.PARTIAL]) == [1]
    assert await db.activity.by_last_change(1) == [2, 1]
    await db.purge(1)
    assert (await db.activity.standings([1]), await db.activity.ended_as(1, [RunStatus.FAILED])) == ({}, [])


async def test_changes_are_counted_by_day_and_severity_without_noise(db):
    seen = [
        (1, "low", 0),
        (1, "low", 11),
        (1, "low", 12),
        (1, "high", 0),
        (1, "info", 0),
        (1, "low", -1),
        (2, "low", 0),
    ]
    usual = {"crawl_run_id": "r", "customer_id": 1, "pool": "p"}
    changes = [
        a_change(ChangeRecord, **usual, website_id=website_id, severity=severity, detected_at=NOON + hours * HOUR)
        for website_id, severity, hours in seen
    ]
    await db.changes.add(changes)
    await db.changes.acknowledge(1, [changes[0].id], NOON)
    assert set(await db.activity.change_counts([1], NOON)) == {
        (1, "low", 2, NOON + 11 * HOUR),
        (1, "low", 1, NOON + 12 * HOUR),
        (1, "high", 1, NOON),
    }


async def test_a_customers_runs_are_listed_newest_first_and_tell_who_is_busy(db):
    states = [(1, "failed"), (1, "running"), (1, "queued"), (2, "queued"), (3, "failed")]
    runs = [a_run(website_id=n, status=status, queued_at=NOON - age * HOUR) for age, (n, status) in enumerate(states)]
    for run in (*runs, a_run(website_id=4, job=Job(url=URL, customer_id=2))):
        await db.runs.add(run)
    assert await db.activity.busy([1, 2, 3]) == {1: "running", 2: "queued"}
    assert await db.runs.of_customer(1, [*RunStatus], None, 9) == runs
    second = Position(microseconds(runs[1].queued_at), runs[1].crawl_run_id)
    assert await db.runs.of_customer(1, [*RunStatus], second, 2) == runs[2:4]
    assert await db.runs.of_customer(1, [RunStatus.FAILED], None, 9) == [runs[0], runs[4]]
