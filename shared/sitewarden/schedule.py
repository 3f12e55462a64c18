"""When is a website next due?"""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import islice, pairwise
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from sitewarden.errors import InvalidInput
from sitewarden.ids import derived_id

MANUAL = "manual"
ADAPTIVE = "adaptive"
ADAPTIVE_TICK = timedelta(hours=1)
"""How often an adaptive website is asked whether any of its pages is due."""
ADAPTIVE_LEAD_SECONDS = ADAPTIVE_TICK.total_seconds() / 2
"""A page goes with the nearest tick. One that is due an hour after its visit would otherwise just miss the next."""
SHORTEST = timedelta(minutes=2)
LONGEST = timedelta(days=366)
CRON_SPREAD_SECONDS = 30

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PART = re.compile(r"([0-9]{1,8})([smhdw])")
_CRON_NAMES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}


@lru_cache(maxsize=256)
def check_frequency(frequency: str) -> str:
    frequency = " ".join(frequency.split())
    if frequency == MANUAL:
        return frequency
    interval = _interval(frequency)
    if interval is not None and interval > LONGEST:
        raise InvalidInput(f"{frequency!r} is longer than {LONGEST.days} days; use 'manual'")
    if (_shortest_cron_gap(frequency) if interval is None else interval) < SHORTEST:
        raise InvalidInput(f"{frequency!r} is more often than every 2 minutes, the shortest interval")
    return frequency


def shortest_gap(frequency: str) -> timedelta:
    """Between two scheduled runs."""
    return timedelta.max if frequency == MANUAL else _interval(frequency) or _shortest_cron_gap(frequency)


def as_duration(seconds: int) -> str:
    """Such as `1d12h`."""
    parts = []
    for unit, size in reversed(_UNITS.items()):
        if unit != "w" or seconds % size == 0:
            whole, seconds = divmod(seconds, size)
            parts.append(f"{whole}{unit}" if whole else "")
    return "".join(parts) or "0s"


def check_timezone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInput(f"{name!r} is not a time zone; use an IANA name, such as Europe/Paris") from None
    return name


def first_due(frequency: str, timezone: str, website_id: int, now: datetime, crowd: int = 0) -> datetime | None:
    """An interval starts with a baseline at once, or within `crowd` seconds if that many others were just added.

    Cron names the only times at which the site wants visits.
    """
    if not _interval(frequency):
        return next_due(frequency, timezone, website_id, now)
    return now + timedelta(seconds=_offset(website_id) % (crowd + 1))


def next_due(frequency: str, timezone: str, website_id: int, now: datetime) -> datetime | None:
    """Counted from now and not from the last run, so downtime leaves one run due and not a burst.

    Each website has its own fixed offset, which keeps those that were added together from starting together.
    """
    if frequency == MANUAL:
        return None
    offset = _offset(website_id)
    if interval := _interval(frequency):
        period = int(interval.total_seconds())
        # Half a period at least, or a run that was late would be followed by the next at once.
        earliest = int(now.timestamp()) + period // 2
        return datetime.fromtimestamp(earliest + (offset - earliest) % period, UTC)
    moment = next(_cron(frequency, now.astimezone(ZoneInfo(timezone))), None)
    return moment.astimezone(UTC) + timedelta(seconds=offset % CRON_SPREAD_SECONDS) if moment else None


def _offset(website_id: int) -> int:
    return int(derived_id("spread", website_id), 16)


def _interval(frequency: str) -> timedelta | None:
    if frequency == ADAPTIVE:
        return ADAPTIVE_TICK
    if not frequency or _PART.sub("", frequency):
        return None
    seconds = sum(int(count) * _UNITS[unit] for count, unit in _PART.findall(frequency))
    return timedelta(seconds=min(seconds, 2 * LONGEST.total_seconds()))


def _cron(frequency: str, after: datetime) -> CronSim:
    return CronSim(_CRON_NAMES.get(frequency, frequency), after)


def _shortest_cron_gap(frequency: str) -> timedelta:
    if len(_CRON_NAMES.get(frequency, frequency).split()) != 5:
        raise InvalidInput(
            f"{frequency!r} is not a frequency; use a duration (2m, 1h, 1d), a five-field cron expression,"
            " 'adaptive' or 'manual'"
        )
    try:
        moments = list(islice(_cron(frequency, datetime(2000, 1, 1, tzinfo=UTC)), 100))
    except CronSimError as error:
        raise InvalidInput(f"{frequency!r} is not a cron expression: {str(error).lower()}") from None
    if len(moments) < 2:
        raise InvalidInput(f"{frequency!r} names a day that never comes")
    return min(later - earlier for earlier, later in pairwise(moments))
