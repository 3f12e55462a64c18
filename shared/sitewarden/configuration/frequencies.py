"""Which frequency does a person mean by "5 min", "Daily" or "twice a day"?"""

import re
from contextlib import suppress

from sitewarden.configuration.drafts import Draft, quoted
from sitewarden.configuration.text import plain
from sitewarden.errors import InvalidInput
from sitewarden.schedule import ADAPTIVE, LONGEST, MANUAL, SHORTEST, as_duration, check_frequency

_DAY = 86_400
_UNITS = {
    1: "s sec secs second seconds sek sekunde sekunden seconde secondes segundo segundos",
    60: "m min mins minute minutes minuten minuto minutos",
    3600: "h hr hrs hour hours std stunde stunden heure heures hora horas",
    _DAY: "d day days tag tage jour jours día días dia dias",
    7 * _DAY: "w wk wks week weeks woche wochen semaine semaines semana semanas",
    30 * _DAY: "mo month months monat monate mois mes meses",
    365 * _DAY: "y yr year years",
}
_ADVERBS = {
    3600: "hourly stündlich horaire",
    _DAY: "daily nightly everyday täglich quotidien quotidienne diario diaria",
    7 * _DAY: "weekly wöchentlich hebdomadaire semanal",
    14 * _DAY: "fortnightly",
    30 * _DAY: "monthly monatlich mensuel mensuelle mensual",
    91 * _DAY: "quarterly",
    365 * _DAY: "yearly annually",
}
UNIT_SECONDS = {word: seconds for seconds, words in _UNITS.items() for word in words.split()}
_PERIODS = UNIT_SECONDS | {word: seconds for seconds, words in _ADVERBS.items() for word in words.split()}
_NAMES = {MANUAL: MANUAL, "manually": MANUAL, "never": MANUAL, "on demand": MANUAL, ADAPTIVE: ADAPTIVE}
_TIMES = {"once": 1, "twice": 2}

_NUMBER = r"[0-9]{1,9}(?:[.,][0-9]{1,2})?"
_EVERY = re.compile(r"(?:every|each|alle|jede[nr]?|tou(?:te)?s les|chaque|cada) ")
_PART = re.compile(rf"({_NUMBER}) ?([^\W\d]+)\.?(?:,? (?:and )?)?")
_RATE = re.compile(r"(once|twice|[1-9][0-9]{0,2}) ?(?:x|times)? ?(?:an? |per |/ ?)?([^\W\d]+)")
_CLOCK = re.compile(r"([0-9]{1,4}):([0-5][0-9]):([0-5][0-9])")


def read_frequency(text: str, unit: int | None = None) -> str:
    """One that a website takes as it is stays so. `unit` is the seconds that a bare number counts in."""
    with suppress(InvalidInput):
        return check_frequency(text[:1000])
    words = plain(text)
    if words in _NAMES:
        return _NAMES[words]
    if (seconds := seconds_in(words, unit)) is not None:
        return check_frequency(as_duration(seconds))
    if re.fullmatch(_NUMBER, words):
        raise InvalidInput(f"{quoted(text)} has no unit; write '{words} min' or '{words} hours'")
    if words.startswith("@") or "*" in words:
        return check_frequency(words)
    raise InvalidInput(f"{quoted(text)} is not a frequency; write '5 min', '2 hours', 'daily' or a cron expression")


def seconds_in(text: str, unit: int | None = None) -> int | None:
    words = plain(text).rstrip(".")
    every = _EVERY.match(words)
    words = words[every.end() :] if every else words
    if words in _PERIODS and (every or words not in UNIT_SECONDS or len(words) > 2):
        return _PERIODS[words]
    if unit and re.fullmatch(_NUMBER, words):
        return round(float(words.replace(",", ".")) * unit)
    if clock := _CLOCK.fullmatch(words):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3])
    parts = _PART.findall(words)
    if parts and not _PART.sub("", words):
        if all(word in UNIT_SECONDS for _, word in parts):
            return round(sum(float(number.replace(",", ".")) * UNIT_SECONDS[word] for number, word in parts))
        # "4 hourly" is every four hours to some, and four times an hour to others.
        if len(parts) == 1 and parts[0][1] in _PERIODS:
            return None
    if (rate := _RATE.fullmatch(words)) and rate[2] in _PERIODS:
        return _PERIODS[rate[2]] // (_TIMES.get(rate[1]) or int(rate[1]))
    return None


def set_interval(draft: Draft, seconds: int) -> None:
    """One that is out of range becomes the nearest that is not."""
    nearest = int(min(max(seconds, SHORTEST.total_seconds()), LONGEST.total_seconds()))
    draft.fields["frequency"] = as_duration(nearest)
    if nearest != seconds:
        limit = "shortest" if nearest > seconds else "longest"
        draft.note(f"the frequency {as_duration(seconds)} became {as_duration(nearest)}, the {limit} there is")
