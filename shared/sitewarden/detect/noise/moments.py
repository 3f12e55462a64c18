"""How can a text name a moment, and which stretch of time does it then mean?"""

import calendar
from dataclasses import dataclass
from datetime import date, timedelta

DAY = 86400
Span = tuple[float, float]
"""Seconds since 1970 on the page's own wall clock, from and up to."""

Day = tuple[int | None, int, int | None]
"""Year, month and day, as far as they are written."""

_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True, slots=True)
class Stamp:
    """A date, a time of day or both. Where the writing is ambiguous, as 03/04 is, it holds each reading."""

    days: tuple[Day, ...] = ()
    times: tuple[int, ...] = ()
    has_seconds: bool = False
    weekdays: tuple[int, ...] = ()
    from_today: tuple[int, ...] = ()
    """-1 for yesterday."""

    @property
    def is_round(self) -> bool:
        """People plan for times that end in 0 or 5 minutes. A clock mostly shows another."""
        return not self.times or self.times[0] % 300 == 0

    def spans(self, now: float, reach: int = 1) -> list[Span]:
        """What it can mean when read at `now`. A weekday is sought within `reach` days."""
        days = self._days(int(now // DAY), reach)
        if not self.times:
            return [(first * DAY, (first + count) * DAY) for first, count in days]
        width = 1 if self.has_seconds else 60
        return [(first * DAY + time, first * DAY + time + width) for first, _ in days for time in self.times]

    def _days(self, today: int, reach: int) -> list[tuple[int, int]]:
        if self.days:
            year = (_EPOCH + timedelta(today)).year
            readings = [
                (y, m, d) for given, m, d in self.days for y in ([given] if given else range(year - 1, year + 2))
            ]
            return [
                ((date(y, m, d or 1) - _EPOCH).days, 1 if d else calendar.monthrange(y, m)[1])
                for y, m, d in readings
                if (d or 1) <= calendar.monthrange(y, m)[1]
            ]
        if self.from_today:
            return [(today + offset, 1) for offset in self.from_today]
        if self.weekdays:
            return [(day, 1) for day in range(today - reach, today + reach + 1) if (day + 3) % 7 in self.weekdays]
        return [(today - 1, 1), (today, 1), (today + 1, 1)]


@dataclass(frozen=True, slots=True)
class Age:
    """A length of time, which may be counted back or forward from now."""

    lengths: tuple[Span, ...]
    """The least and most that it can be before rounding, for each reading: `3m` is minutes or months."""
    direction: int = 0
    """-1 with a word such as "ago", 1 with one such as "left", else 0."""
    is_compound: bool = False
    """It has several units, as a machine writes it."""

    @property
    def nominal(self) -> float:
        least, most = self.lengths[0]
        return least + (most - least) / 3

    def spans(self, now: float, direction: int) -> list[Span]:
        if direction > 0:
            return [(now + least, now + most) for least, most in self.lengths]
        return [(now - most, now - least) for least, most in self.lengths]


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    moment: Stamp | Age


def overlap(some: list[Span], others: list[Span], slack: float = 0) -> bool:
    return any(a < d + slack and c < b + slack for a, b in some for c, d in others)
