"""Which dates, times and ages changed only because time passed?"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from sitewarden.detect.noise import cues, passage
from sitewarden.detect.noise.mentions import CONNECTOR, find_mentions
from sitewarden.detect.noise.moments import DAY, Age, Mention, Stamp
from sitewarden.detect.noise.pair import NOWHERE, Excuse, Extent, Pair
from sitewarden.detect.sequences import gaps

MAX_MENTIONS = 200

_LEAD_IN = re.compile(rf"\b(?:{CONNECTOR}) $", re.IGNORECASE)
_RANGE = re.compile(r"\s?(?:[-–—~〜～]|to|bis|à|a|tot|до)\s?\d", re.IGNORECASE)
_RANGE_END = re.compile(r"(?:\d|[ap]m|uhr|h)\s?(?:[-–—~〜～]|to|bis|tot|до)\s?$", re.IGNORECASE)


@dataclass(frozen=True)
class _Change:
    """One mention in the old text and the one in its place in the new."""

    pair: Pair
    before: Mention
    after: Mention

    @cached_property
    def beside(self) -> str:
        return self.pair.beside(self.pair.new, (self.after.start, self.after.end))

    @cached_property
    def stands_alone(self) -> bool:
        clause = self.pair.clause(self.pair.new, (self.after.start, self.after.end))
        return not re.search(r"\w", clause.partition(": ")[2] if self.pair.block.key else clause)

    def is_marked(self, *marks: str) -> bool:
        return any(self.pair.is_marked(mark, self.pair.new[self.after.start : self.after.end]) for mark in marks)

    @cached_property
    def is_scheduled(self) -> bool:
        text, stamp = self.pair.new, self.after.moment
        is_time = isinstance(stamp, Stamp) and bool(stamp.times) and not stamp.has_seconds and stamp.is_round
        before = text[max(0, self.after.start - 10) : self.after.start]
        in_range = is_time and (_RANGE.match(text, self.after.end) or _RANGE_END.search(before))
        # Markup that says what it is outweighs the block before it, though not its own words.
        own = self.pair.clause(text, (self.after.start, self.after.end))
        return bool(in_range) or cues.SCHEDULED(own if self.is_marked("clock", "calendar") else self.beside)


def _says_clock(change: _Change, old: Stamp, new: Stamp) -> bool:
    pair = change.pair
    if change.is_scheduled:
        return False
    if change.is_marked("clock") or (cues.CLOCK(change.beside) and (bool(new.times) or not pair.setting.times)):
        return True
    if pair.setting.times:
        return False
    is_calendar = change.is_marked("calendar") and sum("calendar" in b.context for b in pair.setting.new.blocks) <= 3
    return is_calendar or (new.has_seconds and pair.is_peripheral)


def _follows_clock(change: _Change, old: Stamp, new: Stamp) -> bool:
    pair, times = change.pair, change.pair.setting.times
    if not times or any(stamp.from_today and not stamp.days for stamp in (old, new)):
        return False
    is_sharp = new.has_seconds and new.times[0] % 60 and times[0] != times[1]
    if is_sharp and passage.keeps_pace(old, new, times, 5) and passage.is_within_a_year(new, times[1]):
        return True
    if change.is_scheduled or bool(old.times) != bool(new.times):
        return False
    is_told = any(cue(change.beside) for cue in (cues.CLOCK, cues.PRESENT, cues.UPDATED))
    if not passage.follows_clock(old, new, times, passage.ON_TIME):
        lags = new.times and (is_told or (new.days and not (old.is_round and new.is_round)))
        is_cached = lags and (new.days or new.has_seconds or not new.is_round)
        return bool(is_cached) and passage.follows_clock(old, new, times, passage.CACHED) and _advanced(old, new, times)
    if not is_told and re.fullmatch(r"\d\d?/\d\d?", pair.new[change.after.start : change.after.end]):
        return False  # As likely a score or a fraction.
    if is_told or change.is_marked("calendar") or (new.times and (new.days or new.has_seconds or not new.is_round)):
        return True
    # A round time or a weekday agrees with the clock of some zone too often to prove anything.
    if new.days:
        return pair.is_peripheral or len(pair.clause(pair.new, (change.after.start, change.after.end))) <= 30
    return change.stands_alone and pair.is_peripheral


def _advanced(old: Stamp, new: Stamp, times: passage.Times) -> bool:
    return not new.days or passage.is_later(old, new, times[1])


def _records_an_update(change: _Change, old: Stamp, new: Stamp) -> bool:
    """The edit that it records is reported by itself. A bare date in the text, as on terms of use, is news."""
    times = change.pair.setting.times
    if not times or change.is_scheduled or not (new.days and (new.times or change.pair.block.region == "footer")):
        return False
    return cues.UPDATED(change.beside) and passage.falls_between(new, times) and _advanced(old, new, times)


def _is_respelled(change: _Change, old: Stamp, new: Stamp) -> bool:
    """`13:08` gains its date at midnight, and "today" becomes "yesterday"."""
    times = change.pair.setting.times
    if not times or times[0] == times[1] or (new.times and old.times[:1] != new.times[:1]):
        return False
    if old.from_today or new.from_today:
        return passage.is_same_moment(old, new, times, 0, 0)
    gains_year = old.days and new.days and not old.days[0][0] and new.days[0][0]
    gains_day = not old.days and (new.days or (new.weekdays and not old.weekdays))
    if not (gains_year or gains_day) or change.is_scheduled:
        return False
    is_past = any(start < times[1] for start, _ in new.spans(times[1], reach=6))
    return is_past and passage.is_same_moment(old, new, times, 0, 0)


def _follows_summer_time(change: _Change, old: Stamp, new: Stamp) -> bool:
    times = change.pair.setting.times
    return bool(times and passage.is_shifted_by_summer_time(old, new, times))


def _counts_down(change: _Change, old: Stamp, new: Stamp) -> bool:
    times = change.pair.setting.times
    if old.days or new.days or not (old.times and new.times):
        return False
    if change.is_marked("countdown") and (not times or new.has_seconds):
        return True
    if not times or not new.has_seconds or (old.is_round and new.is_round):
        return False
    return (old.times[0] - new.times[0] - (times[1] - times[0]) + 10) % DAY <= 20


_STAMP_RULES: tuple[Callable[[_Change, Stamp, Stamp], bool], ...] = (
    _says_clock,
    _follows_clock,
    _records_an_update,
    _is_respelled,
    _follows_summer_time,
    _counts_down,
)


def _has_aged(change: _Change) -> bool:
    old, new, times = change.before.moment, change.after.moment, change.pair.setting.times
    ages = [moment for moment in (old, new) if isinstance(moment, Age)]
    direction = next((age.direction for age in ages if age.direction), 0)
    if times and _ticks_down(ages, times):
        return True
    if direction >= 0 and cues.DURATION(change.beside) and not change.is_marked("age", "countdown"):
        return False
    direction = direction or (1 if change.is_marked("countdown") else 0)
    is_told = cues.AGE(change.beside) and ages[0].nominal < 3 * 365 * DAY  # "Age: 12 years" is a limit or a person.
    if not direction and (change.is_marked("age", "time") or is_told):
        direction = -1
    if not times:
        grew = ages[-1].nominal - ages[0].nominal
        return grew <= 0 and change.is_marked("countdown") if direction > 0 else grew >= 0 and direction < 0
    if direction < 0 and len(ages) == 2 and ages[0].direction and max(age.nominal for age in ages) <= passage.HOUR:
        return True  # A page that is refreshed all the time is always some minutes old.
    is_plain = len(ages) == 2 and all(len(age.lengths) == 1 for age in ages)
    if is_plain and (ages[1].nominal - ages[0].nominal) * (direction or -1) > ages[1].nominal / 10:
        return False
    if direction:
        return passage.is_same_moment(old, new, times, direction, 600 if direction < 0 else 60)
    # Rounding lets "2 days" become "3 days" at any moment, so with no sign of an age that time must have passed.
    passed = times[1] - times[0] >= (ages[-1].nominal - ages[0].nominal) / 2
    return change.stands_alone and passed and passage.is_same_moment(old, new, times, -1, 0)


def _ticks_down(ages: list[Age], times: passage.Times) -> bool:
    """`13h 45m` that falls by just the time that passed is a countdown, whatever stands beside it."""
    if len(ages) != 2 or not all(age.is_compound and age.direction >= 0 for age in ages):
        return False
    fall = ages[0].nominal - ages[1].nominal
    return (
        fall > 0
        and passage.is_same_moment(ages[0], ages[1], times, 1, 0)
        and fall >= (times[1] - times[0]) / 2 > fall / 4
    )


def _is_explained(change: _Change) -> bool:
    old, new = change.before.moment, change.after.moment
    if isinstance(old, Stamp) and isinstance(new, Stamp):
        return any(rule(change, old, new) for rule in _STAMP_RULES)
    return _has_aged(change)


def _extent(text: str, mention: Mention) -> Extent:
    lead_in = _LEAD_IN.search(text, max(0, mention.start - 6), mention.start)
    return lead_in.start() if lead_in else mention.start, mention.end


def passing_time(pair: Pair) -> Iterator[Excuse]:
    if not pair.old:
        return
    language = pair.setting.new.language
    before = find_mentions(pair.old, language)
    after = find_mentions(pair.new, language) if before else []
    if len(before) > MAX_MENTIONS or len(after) > MAX_MENTIONS:
        return
    names = [pair.old[m.start : m.end] for m in before], [pair.new[m.start : m.end] for m in after]
    if len(before) == len(after):
        groups = [([a], [b]) for a, b, x, y in zip(before, after, *names, strict=True) if x != y]
    else:
        groups = [([before[i] for i in gap.old], [after[j] for j in gap.new]) for gap in gaps(*names)]
    for gone, come in groups:
        for mention in gone:
            if match := next((other for other in come if _is_explained(_Change(pair, mention, other))), None):
                come.remove(match)
                yield Excuse(_extent(pair.old, mention), _extent(pair.new, match))
            elif not come and isinstance(mention.moment, Age) and mention.moment.direction < 0:
                yield Excuse(_extent(pair.old, mention), NOWHERE)
