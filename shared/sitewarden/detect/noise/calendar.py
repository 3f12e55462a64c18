"""Is this a month grid that has turned over?"""

import re
from itertools import pairwise

from sitewarden.detect.noise.lexicon import fold, lexicon_for
from sitewarden.detect.noise.mentions import split_phrases
from sitewarden.detect.noise.pair import Excuse, Pair, whole

_WHOLE_MONTH = " ".join(map(str, range(1, 29)))
_WEEK = re.compile(r"[\d |]+")


def is_calendar_part(pair: Pair) -> bool:
    """Day numbers, a month's name and arrows. An entry in a calendar has other words, and is content."""
    texts = [block.text for block in (pair.before, pair.after) if block]
    if len(texts) == 2 and all(
        _is_week(text) and _WHOLE_MONTH in " ".join(text.replace("|", " ").split()) for text in texts
    ):
        return True
    if not (pair.is_marked("calendar") or pair.block.tag in ("tr", "caption")) or max(map(len, texts)) > 80:
        return False
    if pair.is_marked("calendar"):
        fits = all(_has_only_calendar_words(text, pair.setting.new.language) for text in texts)
    else:
        fits = all(map(_is_week, texts))
    is_taken_at_its_word = pair.setting.times is None and pair.is_marked("calendar") and len(texts) == 2
    return fits and (is_taken_at_its_word or pair.setting.has_month_grid)


def _is_week(text: str) -> bool:
    if len(text) > 300 or not _WEEK.fullmatch(text):
        return False
    days = [int(number) for number in re.findall(r"\d+", text)]
    steps = pairwise(days)
    return max(days, default=0) <= 31 and all(b == a + 1 or (b == 1 and a >= 28) for a, b in steps)


def _has_only_calendar_words(text: str, language: str) -> bool:
    text = fold(text).replace("[link]", "")
    words = [word for word in split_phrases(text, lexicon_for(text, language)) if word.text[0].isalnum()]
    names = [word for word in words if word.number is None and len(word.text) > 1]
    numbers = [word.number for word in words if word.number is not None]
    if any(not word.senses.keys() & {"month", "weekday", "weekday_short", "day"} for word in names):
        return False
    # "12 March" and "10:30" belong to an entry.
    has_day = any(number <= 31 for number in numbers)
    return (
        not (has_day and names)
        and not re.search(r"\d[:.,/]\d|[$€£¥%]", text)
        and all(number <= 53 or 1990 < number < 2200 for number in numbers)
    )


def month_grid(pair: Pair) -> list[Excuse]:
    return whole(pair) if is_calendar_part(pair) else []
