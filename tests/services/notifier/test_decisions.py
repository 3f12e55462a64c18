from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from sitewarden.alerts import Failure
from sitewarden.catalog.deliveries import Recipient
from sitewarden.deliveries import RETRY_FOR, Claim, Outage
from sitewarden.preferences import Preferences
from sitewarden_notifier import lanes
from sitewarden_notifier.outcome import after_attempt, outage_after
from sitewarden_notifier.routing import route
from tests.support.notifying import an_event

NOW = datetime(2026, 6, 1, 22, 30, tzinfo=UTC)
CLAIM = Claim(1, "token", "d", 1, "run", False, 0, NOW + RETRY_FOR, b"", None, NOW)
BUSY = Failure("HTTP 503", transient=True)
NIGHT = {"quiet_hours": {"start": "22:00", "end": "07:00"}}


def wait_of(event, kind="webhook", **preferences):
    delivery = route(event, Recipient(1, 1, kind, Preferences(**preferences), "UTC"), NOW, just_told=True).delivery
    assert (delivery.status == "held") == (delivery.next_attempt_at > NOW)
    return (delivery.next_attempt_at - NOW).total_seconds()


@pytest.mark.parametrize(
    ("preferences", "hours"),
    [
        ({}, [0, 0, 0]),
        ({"digest": "hourly"}, [0.5, 0, 0]),
        ({"digest": "daily"}, [9.5, 0, 0]),
        (NIGHT, [8.5, 8.5, 0]),
        (NIGHT | {"digest": "hourly"}, [8.5, 8.5, 0]),
        (NIGHT | {"digest": "daily", "digest_at": "12:00"}, [13.5, 8.5, 0]),
    ],
)
def test_high_skips_the_digest_and_critical_the_quiet_hours_too(preferences, hours):
    assert [wait_of(an_event("low", worst), **preferences) / 3600 for worst in ("medium", "high", "critical")] == hours


@pytest.mark.parametrize(
    ("severities", "fields", "seconds"),
    [
        (["low"], {}, 0),
        (["low"], {"final": False}, 3600),
        (["low"], {"sequence": 1}, 3600),
        (["low"] * 1000, {}, 3600),
        (["high"], {"final": False}, 0),
        (["high"] * 1000, {}, 10),
        (["high"], {"final": False, "sequence": 2}, 20),
        (["critical"], {"final": False, "sequence": 900}, 300),
    ],
)
def test_people_wait_for_the_rest_of_a_run_and_webhooks_do_not(severities, fields, seconds):
    event = an_event(*severities, **fields)
    assert (wait_of(event, "sms"), wait_of(event, "webhook")) == (seconds, 0)


def test_an_event_that_names_another_customers_website_goes_nowhere():
    assert route(an_event("low", customer_id=2), Recipient(1, 1, "webhook", Preferences(), "UTC"), NOW) is None


def test_retries_start_within_seconds_and_go_on_for_a_day():
    now, moments = NOW, []
    while now:
        outcome = after_attempt(replace(CLAIM, attempts=len(moments)), BUSY, now, 0)
        moments.append(now - NOW)
        now = outcome.next_attempt_at
    assert [moment.seconds for moment in moments[:4]] == [0, 1, 3, 7]
    assert timedelta(hours=24) < moments[-1] < timedelta(hours=25)
    assert outcome.status == "failed"
    assert after_attempt(CLAIM, BUSY, NOW, 1).next_attempt_at == NOW + timedelta(seconds=1.25)


def test_a_channel_rests_from_its_third_failure_in_a_row_and_never_for_long():
    outage, rests = None, []
    for _ in range(9):
        outage = outage_after(outage, after_attempt(CLAIM, BUSY, NOW, 0), 0)
        rests.append((outage.rests_until - NOW).seconds)
    assert rests == [0, 0, 1, 2, 4, 8, 16, 30, 30]


def test_attempts_under_way_together_count_once_and_none_of_them_lifts_a_retry_after():
    later, outage = NOW + timedelta(seconds=1), None
    for failure in (BUSY, Failure("HTTP 429", True, 10**9), BUSY, None):
        outage = outage_after(outage, after_attempt(CLAIM, failure, later, 0), 0)
    assert (outage.rounds, outage.rests_until) == (1, later + timedelta(hours=6))
    assert outage_after(outage, after_attempt(replace(CLAIM, taken_at=later), None, later, 0), 0) is None


def test_a_refusal_of_one_alert_is_no_outage():
    assert outage_after(None, after_attempt(CLAIM, Failure("HTTP 400", False), NOW, 0), 0) is None


def test_thousands_of_dead_channels_and_many_slow_ones_leave_room_for_another():
    roads, started = lanes.Lanes(), []
    outages = {number: Outage(number, 5, NOW, NOW, "timed out") for number in range(1000, 4000)}

    def fill(due):
        roads.survey([(number, number in outages) for number in due])
        while roads.has_turns:
            for number, room in roads.allot(roads.next_turn(), outages, NOW).items():
                for _ in range(room):
                    roads.begin(replace(CLAIM, channel_id=number), number in outages)
                    started.append(number)

    for _ in range(3):
        fill([*outages, *range(1, 150)])
    assert sum(number in outages for number in started) == lanes.PROBES_AT_ONCE
    fill([*outages, 999])
    assert started[-1] == 999
    assert len(started) <= lanes.AT_ONCE
