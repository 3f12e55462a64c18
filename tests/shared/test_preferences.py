from datetime import datetime

import pytest
from pydantic import ValidationError

from sitewarden.preferences import Preferences, QuietHours

PARIS = "Europe/Paris"
at = datetime.fromisoformat


@pytest.mark.parametrize(
    ("start", "end", "now", "over"),
    [
        ("22:00", "07:00", "2026-01-10T21:59+01", "2026-01-10T21:59+01"),
        ("22:00", "07:00", "2026-01-10T22:00+01", "2026-01-11T07:00+01"),
        ("22:00", "07:00", "2026-01-11T06:59:59+01", "2026-01-11T07:00+01"),
        ("22:00", "07:00", "2026-01-11T07:00+01", "2026-01-11T07:00+01"),
        ("12:00", "14:00", "2026-01-11T13:00+01", "2026-01-11T14:00+01"),
        ("12:00", "14:00", "2026-01-11T23:00+01", "2026-01-11T23:00+01"),
        ("22:00", "07:00", "2026-03-28T23:00+01", "2026-03-29T07:00+02"),
        ("22:00", "07:00", "2026-10-24T23:00+02", "2026-10-25T07:00+01"),
        ("22:00", "02:30", "2026-03-28T23:00+01", "2026-03-29T03:00+02"),
        ("22:00", "02:30", "2026-10-24T23:00+02", "2026-10-25T02:30+02"),
        ("22:00", "02:30", "2026-10-25T02:10+01", "2026-10-25T02:30+01"),
        ("02:45", "02:30", "2026-03-29T01:00+01", "2026-03-30T02:30+02"),
    ],
)
def test_quiet_hours_follow_the_local_clock(start, end, now, over):
    assert QuietHours(start=start, end=end).over_at(at(now), PARIS) == at(over)


@pytest.mark.parametrize(
    ("digest_at", "zone", "now", "due"),
    [
        (None, "Asia/Kolkata", "2026-01-10T10:10:30+05:30", "2026-01-10T11:00+05:30"),
        (None, PARIS, "2026-10-25T02:00+02", "2026-10-25T02:00+01"),
        ("08:00", PARIS, "2026-01-10T07:59+01", "2026-01-10T08:00+01"),
        ("08:00", PARIS, "2026-03-28T08:00+01", "2026-03-29T08:00+02"),
        ("02:30", PARIS, "2026-03-28T12:00+01", "2026-03-29T03:00+02"),
        ("02:30", PARIS, "2026-10-25T02:40+02", "2026-10-26T02:30+01"),
    ],
)
def test_a_digest_comes_on_the_local_hour_or_once_a_day(digest_at, zone, now, due):
    wanted = Preferences(digest="daily" if digest_at else "hourly", digest_at=digest_at)
    assert wanted.next_digest(at(now), zone) == at(due)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"quiet_hours": {"start": "24:00", "end": "07:00"}}, "time of day"),
        ({"quiet_hours": {"start": "22:00+01", "end": "07:00"}}, "time of day"),
        ({"quiet_hours": {"start": "07:00", "end": "07:00"}}, "the same"),
        ({"digest": "weekly"}, "'hourly' or 'daily'"),
        ({"digest": "hourly", "digest_at": "08:00"}, "daily digest"),
        ({"timezone": "Paris"}, "not a time zone"),
        ({"types": ["Price changed"]}, "types.0"),
    ],
)
def test_a_mistake_is_named(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        Preferences(**fields)
