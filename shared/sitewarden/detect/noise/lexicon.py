"""Which words name a month, a day or a length of time? They come from the Unicode CLDR, through Babel."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from sitewarden.detect.words import COMBINING, UNSPACED

UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800, "month": 2629800, "year": 31557600}
TOKEN = re.compile(rf"\d+|[{UNSPACED}]|(?:[^\W\d_{UNSPACED}]|[{COMBINING}])+|\S")

# Pages often declare no language or a wrong one, so the letters in the text also choose. Each locale costs 15 ms once.
_LOCALES_BY_LETTERS = [
    (re.compile(letters), locales.split())
    for letters, locales in {
        "[a-z]{2}": "de fr es it pt nl pl tr sv id",
        "[čřěůšž]": "cs sk hr",
        "[æøå]": "da nb",
        "ää|kuuta|sitten": "fi",
        "[ășț]|acum": "ro",
        "[őű]|ezelőtt": "hu",
        "[\u1ea0-\u1ef9ươđ]|tháng|ngày": "vi",
        "[\u0370-\u03ff]": "el",
        "[\u0400-\u04ff]": "ru uk bg",
        "[\u0590-\u05ff]": "he",
        "[\u0600-\u06ff]": "ar fa",
        "[\u0900-\u097f]": "hi",
        "[\u0980-\u09ff]": "bn",
        "[\u0e00-\u0e7f]": "th",
        "[\u3040-\u30ff\u4e00-\u9fff]": "ja zh zh_Hant",
        "[\uac00-\ud7af]": "ko",
    }.items()
]

# What sites write and the CLDR does not.
_INFORMAL: dict[tuple[str, float], str] = {
    ("count", 1): "a,an,one,un,une,ein,eine,einer,einem,uno,una,um,uma,een,en,ett,bir,一",
    ("count", 2): "two,deux,zwei,dos,due,dois,duas,twee,два,две,两,a couple of",
    ("count", 3): "three,trois,drei,tres,tre,três,drie,три,三",
    ("count", 0.5): "half a,half an,une demi-,einer halben,media,mezz',meia,een half,пол,半",
    ("count", 0.25): "un quart d',einer viertel",
    ("few", 0): "a few,few,several,some,quelques,einigen,wenigen,ein paar,unos,unas,pochi,alcuni,qualche,alguns,"
    "enkele,een paar,kilka,несколько,数,几,幾,몇",
    ("about", 0): "about,around,over,almost,nearly,less than,more than,under,environ,presque,plus de,plus d',moins de,"
    "moins d',etwa,ungefähr,fast,über,mehr als,weniger als,cerca de,alrededor de,más de,menos de,casi,circa,quasi,"
    "mais de,ongeveer,około,около,почти,более,больше,меньше,менее,約,约,大约,약,~",
    ("past", 0): "ago,old,her,geleden,atrás,há,назад,以前,前",
    ("future", 0): "left,remaining,to go,from now,noch,verbleibend,restant,restants,restantes,reste,quedan,faltan,"
    "осталось,残り,あと,还剩,剩余",
    (
        "age",
        0,
    ): "just now,right now,moments ago,a moment ago,gerade eben,soeben,à l'instant,ahora mismo,hace un momento,"
    "justo ahora,proprio ora,poco fa,agora mesmo,zojuist,przed chwilą,только что,たった今,刚刚,剛剛,방금,방금 전,az önce",
    ("age", 1800): "полчаса назад",
    ("unit", 1): "secs,sek",
    ("unit", 60): "mins,mn,分,分钟,分鐘",
    ("unit", 3600): "hrs,std",
    ("unit", 604800): "wks",
    ("unit", 2629800): "mos,ヶ月,ヵ月,カ月,ケ月,箇月",
    ("unit", 31557600): "yrs",
    ("month", 9): "sept",
    ("weekday_short", 1): "tues",
    ("weekday_short", 3): "thur,thurs",
}

Phrase = tuple[str, ...]
Senses = dict[str, set[float]]
"""What a phrase can mean. `mar` is both `{"month": {3}}` and `{"weekday_short": {1}}`."""


class Lexicon(NamedTuple):
    senses: dict[Phrase, Senses]
    longest: dict[str, int]
    """The most tokens in a phrase, by its first."""


def fold(text: str) -> str:
    """Lower case with every character in its place, which `str.lower` does not promise."""
    return text.replace("İ", "i").replace("’", "'").lower()


def lexicon_for(text: str, language: str) -> Lexicon:
    locales = ["en", re.split("[-_]", language.lower())[0]]
    locales += [locale for letters, some in _LOCALES_BY_LETTERS if letters.search(text) for locale in some]
    return _lexicon(frozenset(locale for locale in locales if re.fullmatch("[a-z]{2,3}(?:_Hant)?", locale)))


@lru_cache(maxsize=64)
def _lexicon(locales: frozenset[str]) -> Lexicon:
    senses: dict[Phrase, Senses] = defaultdict(lambda: defaultdict(set))
    entries = [(_phrase(word), *sense) for sense, words in _INFORMAL.items() for word in words.split(",")]
    for phrase, sense, value in [*entries, *(entry for locale in locales for entry in _entries(locale))]:
        if phrase and not any(token.isdigit() for token in phrase):
            senses[phrase][sense].add(value)
    longest = {phrase[0]: len(phrase) for phrase in sorted(senses, key=len)}
    return Lexicon({phrase: dict(each) for phrase, each in senses.items()}, longest)


def _phrase(text: str) -> Phrase:
    return tuple(TOKEN.findall(fold(text).replace("\u200f", "").strip().rstrip(".")))


@lru_cache(maxsize=128)
def _entries(name: str) -> list[tuple[Phrase, str, float]]:
    from babel import Locale, localedata

    if not localedata.exists(name):
        return []
    locale = Locale.parse(name)
    # Babel formats relative times but has no public way to list their patterns.
    fields, units = locale._data["date_fields"], locale._data["unit_patterns"]
    entries = [*_names(locale.months, "month", "month"), *_names(locale.days, "weekday", "weekday_short")]
    for unit, seconds in UNITS.items():
        for patterns in units[f"duration-{unit}"].values():
            forms = (form for count, form in patterns.items() if count != "per" and "{0}" in form)
            entries += [(_phrase(form.replace("{0}", "")), "unit", seconds) for form in forms]
        for offset, word in fields[unit].get("relative", {}).items():
            if unit == "day":
                entries.append((_phrase(word), "day", offset))
            elif offset == -1:
                entries.append((_phrase(word), "last", seconds))
    return [*entries, *_relative(fields, "past"), *_relative(fields, "future")]


def _names(names: Mapping[str, Any], wide: str, short: str) -> Iterator[tuple[Phrase, str, float]]:
    for context in ("format", "stand-alone"):
        for width, sense in (("wide", wide), ("abbreviated", short)):
            yield from ((_phrase(word), sense, number) for number, word in names[context][width].items())


def _relative(fields: Mapping[str, Any], direction: str) -> Iterator[tuple[Phrase, str, float]]:
    """Take `vor {0} Tagen` and `{0} days ago` apart: what all units share is the marker, and the rest is the unit."""
    for width in ("", "-short"):
        forms = [
            (seconds, count, pattern)
            for unit, seconds in UNITS.items()
            for count, pattern in fields[unit + width].get(direction, {}).items()
        ]
        counted = [(seconds, *map(_phrase, pattern.split("{0}"))) for seconds, _, pattern in forms if "{0}" in pattern]
        tails = zip(*(after[::-1] for _, _, after in counted), strict=False)
        marker = tuple(same[0] for same in takewhile(lambda tokens: len(set(tokens)) == 1, tails))[::-1]
        yield marker, direction, 0
        for seconds, before, after in counted:
            yield (before if before not in (("-",), ("+",)) else ()), direction, 0
            yield after[: len(after) - len(marker)], "unit", seconds
        for seconds, count, pattern in forms:
            if "{0}" not in pattern and direction == "past":
                yield _phrase(pattern), "age", seconds * (2 if count == "two" else 1)
