"""Which dates and times does a text write in figures?"""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache

from sitewarden.detect.noise.moments import Day, Mention, Stamp

_START = r"(?<![\d.,:/$€£¥])"
_AM, _PM = r"a\.?\s?m\b\.?|午前|上午|凌晨|오전|ص", r"p\.?\s?m\b\.?|午後|中午|下午|晚上|오후|م"
_BEFORE = r"(?:(?P<early>午前|上午|凌晨|清晨|오전|午後|中午|下午|晚上|오후)\s?)?"
_AFTER = rf"(?:\s?(?P<late>{_AM}|{_PM})(?![^\W\d]))?(?:\s?(?:uhr|uur|hrs?|h|น)\b)?"
_ZONE = r"(?:z\b|\s?\(?(?:utc|gmt)(?:\s?[+-]\d\d?(?::?\d\d)?)?\)?|\s?\+\d\d:?\d\d|\s-\d{4}|(?<=:\d\d:\d\d)-\d\d:?\d\d)?"
_ERAS = {"令和": 2018, "平成": 1988, "民國": 1911, "民国": 1911}


def full_years(written: int) -> tuple[int, ...]:
    """Two digits are of this century, and Thai pages count from the Buddha."""
    if written < 100:
        return (2000 + written,)
    return (written - 543,) if 2500 < written < 2700 else (written,) if 1000 <= written < 2500 else ()


def _dates(*readings: Day) -> Stamp | None:
    days = [
        (year, month, day)
        for written, month, day in readings
        for year in (full_years(written) if written is not None else (None,))
        if 1 <= month <= 12 and (day is None or 1 <= day <= 31)
    ]
    return Stamp(days=tuple(days)) if days else None


def _three_numbers(found: re.Match[str]) -> Stamp | None:
    a, b, c = int(found["a"]), int(found["b"]), int(found["c"])
    if len(found["a"]) == 4:
        return _dates((a, b, c))
    if len(found["c"]) == 4:
        return _dates((c, b, a), (c, a, b))
    # 4.3.26 is more often a version than a date.
    is_padded = len(found["c"]) == 2 and (found["by"] != "." or len(found["a"] + found["b"]) == 4)
    if len(found["a"]) == 2 and ". " in found[0]:
        return _dates((a, b, c), (c, b, a))
    return _dates((c, b, a), (c, a, b), (a, b, c)) if is_padded else None


def _with_signs(found: re.Match[str]) -> Stamp | None:
    year = int(found["y"]) + _ERAS.get(found["era"], 0) if found["y"] else None
    return _dates((year, int(found["m"]), int(found["d"]) if found["d"] else None))


def _vietnamese(found: re.Match[str]) -> Stamp | None:
    return _dates((int(found["y"]) if found["y"] else None, int(found["m"]), int(found["d"])))


def _two_numbers(found: re.Match[str]) -> Stamp | None:
    a, b = int(found["a"]), int(found["b"])
    return _dates((None, b, a), (None, a, b))


def _time(found: re.Match[str]) -> Stamp | None:
    fields = found.groupdict()
    hour, minute, second = (int(fields.get(name) or 0) for name in "hms")
    if hour > 24 or minute > 59 or second > 60:
        return None
    if (half := fields.get("early") or fields.get("late")) and hour <= 12:
        hours = [hour % 12 + (12 if re.fullmatch(_PM, half) else 0)]
    else:
        hours = [hour, hour + 12] if len(found["h"]) == 1 else [hour]
    return Stamp(times=tuple(h * 3600 + minute * 60 + second for h in hours), has_seconds=bool(fields.get("s")))


def _compact(found: re.Match[str]) -> Stamp | None:
    day, time = _dates((int(found["y"]), int(found["mo"]), int(found["d"]))), _time(found) if found["h"] else Stamp()
    return Stamp(day.days, time.times, time.has_seconds) if day and time else None


def _epoch(found: re.Match[str]) -> Stamp | None:
    at = datetime.fromtimestamp(int(found["s"]), UTC)
    return Stamp(((at.year, at.month, at.day),), (int(found["s"]) % 86400,), has_seconds=True)


_FORMS: list[tuple[str, Callable[[re.Match[str]], Stamp | None]]] = [
    (
        r"(?:(?<=20\d\d )|(?<=20\d\d, )|(?<=\d[./]\d\d )|(?<=\d[./]\d\d, ))"
        rf"(?P<h>\d\d?)\.(?P<m>\d\d)(?:\.(?P<s>\d\d))?(?![\d.]| ?[$€£%]){_AFTER}{_ZONE}",
        _time,
    ),
    (rf"(?<!\d)(?P<h>\d\d?) นาฬิกา (?P<m>\d\d) นาที(?: (?P<s>\d\d) วินาที)?{_ZONE}", _time),
    (
        rf"{_START}(?P<a>\d{{4}}|\d\d?)(?P<by>[./-]) ?(?P<b>\d\d?)(?P=by) ?(?P<c>\d{{4}}|\d\d?)(?!\d|\.\d)",
        _three_numbers,
    ),
    (
        r"(?<!\d)(?:(?P<era>令和|平成|民國"
        r"|民国)?(?P<y>\d{1,4})\s?[年년]\s?)?(?P<m>\d\d?)\s?[月월](?![前後后])(?:\s?(?P<d>\d\d?)\s?[日일号號])?",
        _with_signs,
    ),
    (r"(?<!\d)(?P<d>\d\d?) (?:tháng|thg) (?P<m>\d\d?)(?:,? (?:năm )?(?P<y>\d{4}))?", _vietnamese),
    (
        rf"{_BEFORE}(?<!\d)(?<!\d[:.])(?P<h>\d\d?)[:：](?P<m>\d\d)(?::(?P<s>\d\d)(?:[.,]\d{{1,9}})?)?(?!\d){_AFTER}"
        rf"(?:(?<=\d)-\d\d:?\d\d(?(s)|(?!)))?{_ZONE}",
        _time,
    ),
    (
        rf"{_BEFORE}(?<!\d)(?P<h>\d\d?)\s?[時时点點시]\s?(?P<m>\d\d?)\s?[分분](?:\s?(?P<s>\d\d?)\s?[秒초])?(?![前後后])",
        _time,
    ),
    (rf"{_START}(?P<h>\d\d?) ?h ?(?P<m>\d\d)\b(?! ?m)", _time),
    (rf"{_START}(?P<h>\d\d?)(?:\.(?P<m>\d\d))?(?=\s?(?:[ap]\.?m|uhr|uur(?! geleden)|น)\b){_AFTER}", _time),
    (r"\b(?:klo?\.?|pukul|ore) (?P<h>\d\d?)\.(?P<m>\d\d)(?:\.(?P<s>\d\d))?(?!\d)", _time),
    (
        r"(?<![\w.])(?P<y>20\d\d)(?P<mo>\d\d)(?P<d>\d\d)(?:t?(?P<h>\d\d)(?P<m>\d\d)(?P<s>\d\d)?z?)?(?!\w)",
        _compact,
    ),
    (r"(?<![\w.+])(?P<s>[12]\d{9})(?:\d{3}|\.\d{1,9})?(?!\w)", _epoch),
    (rf"{_START}(?P<a>\d\d?)(?:/|\.(?=\d\d?\.(?!\d))|-(?=\d\d \d\d:))(?P<b>\d\d?)\.?(?![\d/])", _two_numbers),
]
_MAY_HOLD_ONE = re.compile(r"\d(?:[./:：-] ?\d|\d{7}| ?(?:[ap]\.?m|h ?\d|u[hu]r|th[ág]|[^\0-\u0dff]))")


@cache
def _compiled() -> list[tuple[re.Pattern[str], Callable[[re.Match[str]], Stamp | None]]]:
    return [(re.compile(pattern), read) for pattern, read in _FORMS]


def numeric_stamps(text: str) -> Iterator[Mention]:
    """The stamps of a folded text, in no order. Where two forms claim the same figures, the earlier form has them."""
    if not _MAY_HOLD_ONE.search(text):
        return
    for pattern, read in _compiled():
        claimed = [Mention(*found.span(), stamp) for found in pattern.finditer(text) if (stamp := read(found))]
        yield from claimed
        text = blank(text, claimed)


def blank(text: str, mentions: list[Mention]) -> str:
    pieces, at = [], 0
    for mention in mentions:
        pieces += [text[at : mention.start], "\0" * (mention.end - mention.start)]
        at = mention.end
    return "".join([*pieces, text[at:]])
