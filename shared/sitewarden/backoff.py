"""How long do we wait before trying again?"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_MONTH_NAMES = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_MONTHS = {name: f"{number:02}" for number, name in enumerate(_MONTH_NAMES.split("|"), 1)}
_USUAL_DATE = re.compile(rf"\w{{3}}, (\d\d) ({_MONTH_NAMES}) ([12]\d{{3}}) (\d\d:\d\d:\d\d) GMT")


def backoff(failures: int, chance: float, ceiling: float = 300) -> float:
    """1, 2, 4, ... seconds after the first, second, third failure. `chance`, from 0 to 1, adds up to a quarter."""
    return min(2.0 ** min(failures - 1, 30), ceiling) * (1 + chance / 4)


def http_date(value: str | None) -> datetime | None:
    with suppress(ValueError, OverflowError):
        # Nearly every reply has two dates in this form, and the general parser is several times slower.
        if usual := _USUAL_DATE.fullmatch(value or ""):
            return datetime.fromisoformat(f"{usual[3]}-{_MONTHS[usual[2]]}-{usual[1]}T{usual[4]}Z")
        moment = parsedate_to_datetime(value or "")
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def retry_after(value: str | None, now: datetime) -> float | None:
    """The seconds that a Retry-After header asks for. `now` is best read from the same server's Date."""
    value = (value or "").strip()
    if value.isascii() and value.isdigit():
        return float(value[:12])
    moment = http_date(value)
    return max(0.0, (moment - now).total_seconds()) if moment else None
