"""Where does a text name a date, a time or an age, in whatever language?"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from sitewarden.detect.noise.lexicon import TOKEN, Lexicon, Senses, fold, lexicon_for
from sitewarden.detect.noise.moments import Age, Mention, Span, Stamp
from sitewarden.detect.noise.numerals import blank, full_years, numeric_stamps

CONNECTOR = (
    r"at|on|the|of|um|am|der|den|à|le|el|de|del|a|las|la|alle|il|às|em|om|op|kl|klo|в|о|г|года|р|เวลา|ที่|lúc|ngày"
)
_BETWEEN_PARTS = re.compile(rf"(?:\b(?:{CONNECTOR})\b|[\s,،.:()（）@·t_-]|–(?= )|เวลา|ที่)*+")
_TRAILING = re.compile(
    r"(?:[\s,(\[]*+(?:(?-i:[A-Z]{1,3}[SD]T|[A-Z]{0,2}[CEMPKG]T|MES?Z|MSK|WIB|UTC|GMT)\b"
    r"|(?:(?:calendar )?week|kalenderwoche|woche|kw|cw|semaine|semana|settimana|vecka|uke|uge|viikko"
    r"|неделя)\.? ?\d\d?\b"
    r"|第\d\d?[週周])[)\]]?|[)）])+",
    re.IGNORECASE,
)
_YEAR_AFTER_TIME = re.compile(r" (20\d\d)\b")
_DAY_ENDINGS = frozenset({".", ",", "-", "/", "st", "nd", "rd", "th", "er", "º", "°", "of", "de", "del", "พ", "ค", "ศ"})
_JOINS = frozenset({",", ".", ":", "、", "and", "et", "und", "y", "e", "en", "и"})


class Word(NamedTuple):
    start: int
    end: int
    text: str
    senses: Senses

    @property
    def number(self) -> int | None:
        return int(self.text) if self.text.isdecimal() and len(self.text) < 7 else None


_NOTHING = Word(0, 0, "", {})


def find_mentions(text: str, language: str = "") -> list[Mention]:
    """In order. A row is read by its cells, whose values repeat down a table and so are mostly known already."""
    mentions, at = [], 0
    for cell in text.split("|"):
        found = _in_short_text(cell, language) if len(cell) < 100 else _in_text(cell, language)
        mentions += [Mention(at + each.start, at + each.end, each.moment) for each in found]
        at += len(cell) + 1
    return mentions


@lru_cache(maxsize=4096)
def _in_short_text(text: str, language: str) -> list[Mention]:
    return _in_text(text, language)


def _in_text(text: str, language: str) -> list[Mention]:
    folded = fold(text)
    parts = sorted(numeric_stamps(folded), key=lambda part: part.start)
    rest = blank(folded, parts)
    if re.search(r"[^\W\d]", rest):
        # Padded, so that each reader may look a few words to either side.
        words = [_NOTHING] * 4 + list(split_phrases(rest, lexicon_for(rest, language))) + [_NOTHING] * 4
        parts = sorted([*parts, *_worded(words)], key=lambda part: part.start)
    return [each for each in _joined(parts, text, folded) if each.moment != Stamp()]


def split_phrases(text: str, lexicon: Lexicon) -> Iterator[Word]:
    found = list(TOKEN.finditer(text))
    tokens = [each[0] for each in found]
    at = 0
    while at < len(tokens):
        if tokens[at] not in lexicon.longest:
            yield Word(*found[at].span(), tokens[at], {})
            at += 1
            continue
        sizes = range(min(lexicon.longest[tokens[at]], len(tokens) - at), 0, -1)
        known = [(size, senses) for size in sizes if (senses := lexicon.senses.get(tuple(tokens[at : at + size])))]
        # After a number, the words for "last month" may be those for "months ago".
        is_counted = at and tokens[at - 1].isdigit()
        size = next((size for size, senses in known if not (is_counted and senses.keys() == {"last"})), 1)
        start, end = found[at].start(), found[at + size - 1].end()
        yield Word(start, end, text[start:end], lexicon.senses.get(tuple(tokens[at : at + size]), {}))
        at += size


def _worded(words: list[Word]) -> Iterator[Mention]:
    at = free = 4
    while at < len(words) - 4:
        read = words[at].senses and (_named_date(words, at) or _age(words, at) or _named_day(words, at))
        if read and read[0] >= free:
            first, last, moment = read
            yield Mention(words[first].start, words[last].end, moment)
            at, free = last, last + 1
        at += 1


def _number_beside(words: list[Word], at: int, step: int) -> int | None:
    """The place of the number before or after a month, past what may stand between them."""
    for place in range(at + step, at + 7 * step, step):
        if words[place].number is not None:
            return place
        if words[place].text not in _DAY_ENDINGS:
            break
    return None


def _named_date(words: list[Word], at: int) -> tuple[int, int, Stamp] | None:
    if "month" not in words[at].senses:
        return None
    first, last, day, year = at, at, None, None
    before, after = _number_beside(words, at, -1), _number_beside(words, at, 1)
    if before is not None and 1 <= (words[before].number or 0) <= 31:
        first, day = before, words[before].number
    elif after is not None and 1 <= (words[after].number or 0) <= 31:
        last, day, after = after, words[after].number, _number_beside(words, after, 1)
        last += words[last + 1].text in ("st", "nd", "rd", "th")
        if before is not None and len(words[before].text) == 4:
            first, year = before, next(iter(full_years(words[before].number or 0)), None)
    if after is not None and not year and (len(words[after].text) == 4 or words[after - 1].text == "-"):
        last, year = after, next(iter(full_years(words[after].number or 0)), None)
    if not day and not year:
        return None
    return first, last, Stamp(tuple((year, int(month), day) for month in sorted(words[at].senses["month"])))


def _named_day(words: list[Word], at: int) -> tuple[int, int, Stamp | Age] | None:
    senses = words[at].senses
    if "day" in senses:
        return at, at, Stamp(from_today=tuple(sorted(map(int, senses["day"]))))
    if "weekday" in senses:
        return at, at, Stamp(weekdays=tuple(sorted(map(int, senses["weekday"]))))
    if "age" in senses:
        return at, at, Age(tuple((seconds / 2, seconds * 1.5 + 120) for seconds in senses["age"]), -1)
    if "last" in senses:
        return at, at, Age(tuple((seconds / 7, seconds * 2) for seconds in senses["last"]), -1)
    # A short weekday is also some ordinary word, so it is empty: it stays only as the edge of a date.
    return (at, at, Stamp()) if "weekday_short" in senses else None


def _term(words: list[Word], at: int) -> tuple[int, list[Span]] | None:
    """Where the count of the unit at `at` starts, and the lengths that the two can mean."""
    units, count = sorted(words[at].senses.get("unit", ())), words[at - 1]
    if not units:
        return None
    point, whole = words[at - 2], words[at - 3]
    if count.number is not None and whole.number is not None and (whole.end, point.end) == (point.start, count.start):
        if point.text not in (".", ",") or len(count.text) > 2:
            return None
        value, step = float(f"{whole.number}.{count.text}"), 10.0 ** -len(count.text)
        return at - 3, [((value - step / 2) * unit * 0.99, (value + step) * unit * 1.02) for unit in units]
    if count.number is not None:
        least = most = float(count.number)
    elif "count" in count.senses:
        least = most = min(count.senses["count"])
    elif "few" in count.senses:
        least, most = 0, 45
    else:
        return None
    return at - 1, [(max(0, least - 0.5) * unit * 0.98, (most + 1) * unit * 1.02) for unit in units]


def _age(words: list[Word], at: int) -> tuple[int, int, Age] | None:
    if "unit" not in words[at].senses:
        return None
    term = _term(words, at)
    first, lengths = term or (at, [(unit / 2, unit * 2) for unit in sorted(words[at].senses["unit"])])
    last, whole = at, Age(tuple(lengths)).nominal
    while term and (more := next(filter(None, (_further(words, last, gap) for gap in (0, 1))), None)):
        last, (least, most) = more
        lengths = [(whole * 0.98 + least, whole * 1.02 + most)]
        whole += Age(((least, most),)).nominal
    is_compound = last != at
    last += words[last + 1].text == "." and words[last + 1].start == words[last].end
    first -= "about" in words[first - 1].senses
    for place, direction, sense in ((last + 1, -1, "past"), (first - 1, -1, "past"), (last + 1, 1, "future")):
        if sense in words[place].senses:
            return min(first, place), max(last, place), Age(tuple(lengths), direction, is_compound)
    if term and "future" in words[first - 1].senses:
        return first - 1, last, Age(tuple(lengths), 1, is_compound)
    return (first, last, Age(tuple(lengths), 0, is_compound)) if term else None


def _further(words: list[Word], last: int, gap: int) -> tuple[int, Span] | None:
    """A smaller unit that goes on, as in `1 week, 2 days`."""
    at = last + 2 + gap
    if (gap and words[last + 1].text not in _JOINS) or "unit" not in words[at].senses:
        return None
    smaller = min(words[at].senses["unit"]) < max(words[last].senses["unit"])
    return (at, term[1][0]) if smaller and (term := _term(words, at)) else None


def _joined(parts: list[Mention], text: str, folded: str) -> list[Mention]:
    """A weekday, a date, a time and its zone that stand together are one mention."""
    mentions: list[Mention] = []
    for part in parts:
        last = mentions[-1] if mentions else None
        if last and part.start < last.end:
            continue
        near = last and part.start - last.end < 12 and _BETWEEN_PARTS.fullmatch(folded, last.end, part.start)
        if last and near and (moment := _combine(last.moment, part.moment)):
            part = Mention(mentions.pop().start, part.end, moment)
        mentions.append(_with_trailing(part, text))
    return mentions


def _combine(a: Stamp | Age, b: Stamp | Age) -> Stamp | Age | None:
    if isinstance(b, Age):
        return None
    if isinstance(a, Age):
        # An uptime or a countdown: `5 days, 03:12:40`.
        if b.days or not b.times or a.direction < 0:
            return None
        whole = round(a.nominal / 86400) * 86400 + b.times[0]
        return Age(((whole - 1, whole + 60),), a.direction, is_compound=True)
    if (a.days and b.days) or (a.times and b.times) or (a.weekdays and b.weekdays) or (a.from_today and b.from_today):
        return None
    if Stamp() in (a, b) and not (a.days or a.times or b.days or b.times):
        return None
    return Stamp(
        a.days or b.days,
        a.times or b.times,
        a.has_seconds or b.has_seconds,
        a.weekdays or b.weekdays,
        a.from_today or b.from_today,
    )


def _with_trailing(part: Mention, text: str) -> Mention:
    stamp = part.moment
    if isinstance(stamp, Age) or not (stamp.days or stamp.times):
        return part
    end = found.end() if (found := _TRAILING.match(text, part.end)) else part.end
    if stamp.times and stamp.days and not stamp.days[0][0] and (year := _YEAR_AFTER_TIME.match(text, end)):
        stamp, end = replace(stamp, days=tuple((int(year[1]), m, d) for _, m, d in stamp.days)), year.end()
    return Mention(part.start, end, stamp)
