"""Which words and numbers follow the time without being a date: a year, a week, a greeting, a countdown?"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from sitewarden.detect.noise.moments import DAY
from sitewarden.detect.noise.pair import Excuse, Pair, differing

_WEEK = re.compile(
    r"\b(?:week|kalenderwoche|woche|kw|cw|semaine|semana|settimana|vecka|uke|uge|viikko)\.? ?(\d\d?)\b", re.I
)
_GREETING = re.compile(
    r"^(?:good (?:morning|afternoon|evening|night|day)|guten (?:morgen|tag|abend)|bonjour|bonsoir|buenos días"
    r"|buenas (?:tardes|noches)|bom dia|boa (?:tarde|noite)|buongiorno|buonasera|goede(?:morgen|middag|navond)"
    r"|доброе утро|добрый (?:день|вечер)|おはようございます|こんにちは|こんばんは|(?:早上|上午|下午|晚上)好)",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"(?<![\d.,$€£])\d{1,3}(?![\d.,%$€£])")
_COPYRIGHT = re.compile(
    r"(?:(?<=©)|(?<=\(c\))|(?<=copyright))(\D{0,40}?(?:\d{4}\s?[-–—,]\s?)?)(\d{4})\b|\b(\d{4})(?= ?©)", re.IGNORECASE
)


def copyright_year(pair: Pair) -> Iterator[Excuse]:
    times = pair.setting.times
    for old, new in differing(_COPYRIGHT, pair):
        was, now = int(old[2] or old[3]), int(new[2] or new[3])
        is_current = now == was + 1 or (times and now == datetime.fromtimestamp(times[1] + DAY, UTC).year)
        # `© 2026` may become `© 2026–2027`.
        if now > was and is_current and (new[1] or "").startswith(old[1] or ""):
            rest = (new[1] or "")[len(old[1] or "") :]
            if not re.search(r"[^\W\d]", rest):
                yield Excuse(old.span(), new.span())


def week_number(pair: Pair) -> Iterator[Excuse]:
    if (times := pair.setting.times) and len(pair.new) < 40:
        weeks = [{datetime.fromtimestamp(t + s, UTC).isocalendar().week for s in (-DAY / 2, DAY / 2)} for t in times]
        for old, new in differing(_WEEK, pair):
            if int(old[1]) in weeks[0] and int(new[1]) in weeks[1]:
                yield Excuse(old.span(), new.span())


def greeting(pair: Pair) -> Iterator[Excuse]:
    return (Excuse(old.span(), new.span()) for old, new in differing(_GREETING, pair))


def countdown_boxes(pair: Pair) -> Iterator[Excuse]:
    """A countdown whose days, hours and minutes each stand in an element of their own."""
    if len(pair.new) <= 12:
        for old, new in differing(_FIGURE, pair):
            if pair.is_marked("countdown", new[0]):
                yield Excuse(old.span(), new.span())
