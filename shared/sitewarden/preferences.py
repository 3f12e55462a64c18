"""Which changes of a website does a channel want, and when?"""

from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from sitewarden.change_types import check_change_type
from sitewarden.errors import InvalidInput
from sitewarden.schedule import check_timezone
from sitewarden.severity import Severity
from sitewarden.wire import Input

DIGEST_AT = "08:00"
_MINUTE = timedelta(minutes=1)


def _check_time(text: str) -> str:
    try:
        if time.fromisoformat(text).strftime("%H:%M") == text:
            return text
    except ValueError:
        pass
    raise InvalidInput("it must be a time of day from 00:00 to 23:59, such as 07:30")


def _left_out(value: object) -> bool:
    return not value


TimeOfDay = Annotated[str, AfterValidator(_check_time)]
Timezone = Annotated[str, Field(max_length=100), AfterValidator(check_timezone)]
ChangeType = Annotated[str, Field(max_length=50), AfterValidator(check_change_type)]


class QuietHours(Input):
    """From `start` until just before `end` on the local clock, across midnight if `end` is the earlier."""

    start: TimeOfDay
    end: TimeOfDay

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if self.start == self.end:
            raise InvalidInput("start and end are the same; to hear only of the worst, set min_severity")
        return self

    def over_at(self, moment: datetime, timezone: str) -> datetime:
        """The first moment from this one on that is not quiet."""
        zone = ZoneInfo(timezone)
        while self._covers(moment.astimezone(zone).strftime("%H:%M")):
            moment = _next_time(self.end, moment, zone)
        return moment

    def _covers(self, clock: str) -> bool:
        return self.start <= clock < self.end if self.start < self.end else not self.end <= clock < self.start


class Preferences(Input):
    min_severity: Severity = Severity.LOW
    types: tuple[ChangeType, ...] = Field((), max_length=100, exclude_if=_left_out)
    """Empty means all."""
    digest: Literal["hourly", "daily"] | None = Field(None, exclude_if=_left_out)
    digest_at: TimeOfDay | None = Field(None, exclude_if=_left_out)
    quiet_hours: QuietHours | None = Field(None, exclude_if=_left_out)
    timezone: Timezone | None = Field(None, exclude_if=_left_out)
    """Unset, it is the website's."""

    @model_validator(mode="after")
    def _daily_if_timed(self) -> Self:
        if self.digest_at and self.digest != "daily":
            raise InvalidInput('digest_at is the time of a daily digest, so it needs "digest": "daily"')
        return self

    def wants(self, kind: str, severity: Severity) -> bool:
        return severity.at_least(self.min_severity) and (not self.types or kind in self.types)

    def next_digest(self, now: datetime, timezone: str) -> datetime:
        zone = ZoneInfo(timezone)
        if self.digest == "hourly":
            return now.replace(second=0, microsecond=0) + (60 - now.astimezone(zone).minute) * _MINUTE
        return _next_time(self.digest_at or DIGEST_AT, now, zone, once_a_day=True)


def _next_time(clock: str, after: datetime, zone: ZoneInfo, *, once_a_day: bool = False) -> datetime:
    """When the local clock next reaches that time. It reaches one that summer time skips as it jumps past."""
    today = after.astimezone(zone).date()
    walls = (datetime.combine(today + timedelta(days=days), time.fromisoformat(clock)) for days in (0, 1, 2))
    return next(moment for wall in walls for moment in _readings(wall, zone, once_a_day) if moment > after)


def _readings(wall: datetime, zone: ZoneInfo, only_first: bool) -> Iterable[datetime]:
    first, second = (wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    if first <= second:
        return [first] if only_first else [first, second]
    while second.astimezone(zone).replace(tzinfo=None) < wall:
        second += _MINUTE
    return [second]
