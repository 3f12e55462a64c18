"""How long do we wait before trying again?"""

from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache


def backoff(failures: int, chance: float, ceiling: float = 300) -> float:
    """1, 2, 4, ... seconds after the first, second, third failure. `chance`, from 0 to 1, adds up to a quarter."""
    return min(2.0 ** min(failures - 1, 30), ceiling) * (1 + chance / 4)


def http_date(value: str | None) -> datetime | None:
    return _parsed_date(value[:100]) if value else None


@lru_cache(maxsize=1024)
def _parsed_date(value: str) -> datetime | None:
    """All replies of one second have the same Date."""
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(value)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def retry_after(value: str | None, now: datetime) -> float | None:
    """The seconds that a Retry-After header asks for. `now` is best read from the same server's Date."""
    value = (value or "").strip()
    if value.isascii() and value.isdigit():
        return float(value[:12])
    moment = http_date(value)
    return max(0.0, (moment - now).total_seconds()) if moment else None
