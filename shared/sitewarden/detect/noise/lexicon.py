"""Which words name a month, a day or a length of time? They come from the Unicode CLDR, through Babel."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import product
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
        "[őű]|már|ápr|máj|jún|júl|szept|január|február": "hu",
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
    ("future", 0): "left,remaining,to go,from now,until,bis zum,"
    "noch,verbleibend,restant,restants,restantes,reste,quedan,faltan,"
    "осталось,残り,あと,还剩,剩余",
    (
        "age",
        0,
    ): "just now,right now,moments ago,a moment ago,gerade eben,soeben,à l'instant,ahora mismo,"
    "hace un momento,justo ahora,proprio ora,poco fa,agora mesmo,zojuist,przed chwilą,"
    "только что,たった今,刚刚,剛剛,방금,방금 전,az önce",
    ("age", 1800): "полчаса назад",
    ("unit", 1): "secs,sek",
    ("unit", 60): "mins,mn,分,分钟,分鐘",
    ("unit", 3600): "hrs,std",
    ("unit", 604800): "wks",
    ("unit", 2629800): "mos,月,ヶ月,ヵ月,カ月,ケ月,箇月",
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
    declared = re.split("[-_]", language.lower())[0]
    others = frozenset(locale for letters, some in _LOCALES_BY_LETTERS if letters.search(text) for locale in some)
    return _lexicon(declared if re.fullmatch("[a-z]{2,3}", declared) else "en", others)


@lru_cache(maxsize=64)
def _lexicon(declared: str, others: frozenset[str]) -> Lexicon:
    senses: dict[Phrase, Senses] = defaultdict(lambda: defaultdict(set))
    entries = [(_phrase(word), *sense) for sense, words in _INFORMAL.items() for word in words.split(",")]
    entries += _entries(declared)
    # A letter is a different unit in each language, so the page's own decides, and then English.
    own = {phrase for phrase, sense, _ in entries if sense == "unit"}
    entries += [entry for entry in _entries("en") if not (_is_letter(entry[0]) and entry[0] in own)]
    entries += [entry for locale in others for entry in _entries(locale) if not _is_letter(entry[0])]
    for phrase, sense, value in entries:
        if phrase and (sense == "age" or not any(token.isdigit() for token in phrase)):
            senses[phrase][sense].add(value)
    longest = {phrase[0]: len(phrase) for phrase in sorted(senses, key=len)}
    return Lexicon({phrase: dict(each) for phrase, each in senses.items()}, longest)


def _is_letter(phrase: Phrase) -> bool:
    return len(phrase) == 1 and len(phrase[0]) == 1 and phrase[0].isascii()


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
    # Programs often cut a month to three letters, whatever the language's own short form is.
    entries += [((phrase[0][:3],), sense, n) for phrase, sense, n in entries if sense == "month" and len(phrase) == 1]
    if name == "he":  # "In" is a letter joined to the month.
        entries += [((f"ב{phrase[0]}", *phrase[1:]), sense, n) for phrase, sense, n in entries if sense == "month"]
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
    """Take `vor {0} Tagen` and `{0} days ago` apart: an ending that several units share is the marker."""
    counted = []
    for width, (unit, seconds) in product(("", "-short"), UNITS.items()):
        for count, pattern in fields[unit + width].get(direction, {}).items():
            before, number, after = pattern.partition("{0}")
            if number and not before.endswith("("):
                counted.append((seconds, _phrase(before), _phrase(after)))
            elif direction == "past":
                # Some languages have one word for "two days", and may repeat the figure in brackets.
                times = 2 if count == "two" else 1
                yield from (
                    (_phrase(text), "age", seconds * times) for text in (before.rstrip("("), pattern.format(times))
                )
    endings = Counter(ending for ending, _ in {(a[at:], s) for s, _, a in counted for at in range(1, len(a))})
    for seconds, before, after in counted:
        cut = next((at for at in range(1, len(after)) if endings[after[at:]] >= 3), len(after))
        yield from ((marker, direction, 0) for marker in (before, after[cut:]) if "".join(marker).strip("+-."))
        yield _phrase(" ".join(after[:cut])), "unit", seconds
