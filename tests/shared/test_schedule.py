from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from sitewarden.errors import InvalidInput
from sitewarden.schedule import check_frequency, check_timezone, first_due, next_due

NOW = datetime(2027, 3, 26, 12, 0, tzinfo=UTC)


def times(frequency, count, timezone="UTC", now=NOW):
    return [now := next_due(frequency, timezone, 7, now) for _ in range(count)]


@pytest.mark.parametrize(("frequency", "seconds"), [("2m", 120), ("120s", 120), ("1h30m", 5400), ("1w", 604_800)])
def test_an_interval_starts_at_once_and_then_keeps_its_period(frequency, seconds):
    assert first_due(check_frequency(frequency), "UTC", 7, NOW) == NOW
    assert {(b - a).total_seconds() for a, b in pairwise(times(frequency, 5))} == {seconds}


def test_a_late_tick_does_not_shift_the_schedule():
    first, second = times("1h", 2)
    assert next_due("1h", "UTC", 7, first + timedelta(seconds=90)) == second


def test_websites_added_together_are_spread_over_their_interval():
    waits = [(next_due("1h", "UTC", number, NOW) - NOW).total_seconds() for number in range(6000)]
    assert 1800 <= min(waits) < max(waits) < 5400
    assert max(Counter(wait // 60 for wait in waits).values()) < 150


def test_cron_follows_its_time_zone_across_daylight_saving():
    assert [f"{moment:%d %H:%M}" for moment in times("0 9 * * *", 2, "Europe/Paris")] == ["27 08:00", "28 07:00"]


def test_a_cron_time_that_the_clock_skips_or_repeats_runs_once():
    spring = times("30 2 * * *", 3, "Europe/Paris")
    autumn = times("30 2 * * *", 3, "Europe/Paris", datetime(2027, 10, 29, 12, tzinfo=UTC))
    assert [[moment.day for moment in days] for days in (spring, autumn)] == [[27, 28, 29], [30, 31, 1]]


def test_cron_waits_for_its_first_time_and_manual_never_comes():
    assert first_due("@daily", "UTC", 7, NOW).strftime("%d %H:%M") == "27 00:00"
    assert first_due("manual", "UTC", 7, NOW) is None


@pytest.mark.parametrize(
    ("frequency", "cause"),
    [
        ("119s", "every 2 minutes"),
        ("0m", "every 2 minutes"),
        ("* * * * *", "every 2 minutes"),
        ("0,59 * * * *", "every 2 minutes"),
        ("400d", "longer than 366 days"),
        ("99999999w" * 20, "longer than 366 days"),
        ("61 * * * *", "bad minute"),
        ("0 0 31 2 *", "day"),
        ("often", "not a frequency"),
        ("-5m", "not a frequency"),
        ("", "not a frequency"),
    ],
)
def test_a_bad_frequency_is_refused_with_the_cause(frequency, cause):
    with pytest.raises(InvalidInput, match=cause):
        check_frequency(frequency)


@pytest.mark.parametrize("name", ["Mars/Olympus", "../../etc/passwd", "Europe", ""])
def test_a_bad_time_zone_is_refused(name):
    with pytest.raises(InvalidInput, match="not a time zone"):
        check_timezone(name)
