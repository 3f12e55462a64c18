"""Does the time that passed between two fetches explain two dates, times or ages?"""

from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from sitewarden.detect.noise.moments import DAY, Age, Stamp, overlap

Times = tuple[float, float]

HOUR = 3600
ON_TIME = 150
"""How far behind a clock may be that was rendered for this request."""
CACHED = HOUR + 600

_OFFSETS = [hours * HOUR for hours in (*range(-11, 15), -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 9.5, 10.5)]
_SUMMER_TIME_ZONES = ("Europe/Berlin", "America/New_York", "Australia/Sydney", "Pacific/Auckland", "America/Santiago")


@lru_cache(maxsize=256)
def summer_time_shifts(times: Times) -> frozenset[float]:
    """By how much clocks were put forward or back somewhere in between."""
    offsets = [
        [datetime.fromtimestamp(time, ZoneInfo(zone)).utcoffset() for time in times] for zone in _SUMMER_TIME_ZONES
    ]
    return frozenset((after - before).total_seconds() for before, after in offsets if before and after) - {0}


def _shows(stamp: Stamp, now: float, behind: float) -> bool:
    return overlap(stamp.spans(now), [(now - behind, now + 60)])


@lru_cache(maxsize=4096)
def follows_clock(old: Stamp, new: Stamp, times: Times, behind: float) -> bool:
    """Whether each is the time of its own fetch, in one and the same time zone."""
    shifts = (0, *summer_time_shifts(times))
    return any(
        _shows(old, times[0] + offset, behind) and any(_shows(new, times[1] + offset + s, behind) for s in shifts)
        for offset in _OFFSETS
    )


def keeps_pace(old: Stamp, new: Stamp, times: Times, slack: float) -> bool:
    """Whether it moved on by the time that passed, however far it is from now."""
    moved = [(a + times[1] - times[0], b + times[1] - times[0]) for a, b in old.spans(times[0])]
    return overlap(moved, new.spans(times[1]), slack)


def falls_between(stamp: Stamp, times: Times) -> bool:
    return overlap(stamp.spans(times[1]), [(times[0] - 13 * HOUR, times[1] + 14 * HOUR)])


def is_within_a_year(stamp: Stamp, now: float) -> bool:
    return overlap(stamp.spans(now), [(now, now)], 367 * DAY)


def is_later(old: Stamp, new: Stamp, now: float) -> bool:
    before, after = old.spans(now), new.spans(now)
    return bool(before and after) and max(after) > min(before)


@lru_cache(maxsize=4096)
def is_same_moment(old: Stamp | Age, new: Stamp | Age, times: Times, direction: int, slack: float) -> bool:
    """Whether both name one moment, each as seen from its own fetch, as "2 hours ago" and "yesterday" can."""

    def spans(moment: Stamp | Age, now: float) -> list[tuple[float, float]]:
        return moment.spans(now, direction) if isinstance(moment, Age) else moment.spans(now, reach=6)

    offsets = [0.0] if isinstance(old, Age) and isinstance(new, Age) else _OFFSETS
    return any(overlap(spans(old, times[0] + offset), spans(new, times[1] + offset), slack) for offset in offsets)


def is_shifted_by_summer_time(old: Stamp, new: Stamp, times: Times) -> bool:
    """Some applications show a past time in today's offset from UTC, so it moves an hour twice a year."""
    if not (old.days and new.days and old.times and new.times):
        return False
    past = [span for span in old.spans(times[0]) if span[0] < times[0] + (DAY / 2 if not old.is_round else -DAY / 2)]
    return any(overlap([(a + s, b + s) for a, b in past], new.spans(times[1])) for s in summer_time_shifts(times))
