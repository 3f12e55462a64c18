"""What does an element's class, id or role say about its content?"""

import re
from typing import NamedTuple

from sitewarden.detect.recall import recalled

_MARKS = {
    "advert": r"ads?|adv|advert\w*|adsbygoogle|adsense|ad(?:slot|box|unit|banner|container|wrapper|space)|dfp"
    r"|sponsored|taboola|outbrain|werbung|publicite|publicidad|pubblicita|reklama?",
    "consent": r"(?:cookies?|consent|gdpr|privacy) ?(?:law )?(?:banner|bar|notice bar|pop ?up|dialog|modal|wall|overlay"
    r"|box)|cookie ?(?:notice|consent|bot|yes)|cybot|onetrust|didomi|usercentrics|cmp ?box|cmplz|cc window|osano|klaro"
    r"|iubenda cs|truste|qc cmp\d?|sp message|tarteaucitron",
    "calendar": r"calendar|kalender|calendrier|calendario|date ?picker|minical",
    "clock": r"clock|uhrzeit|horloge|reloj|(?:current|server|local|today s|todays) ?(?:date|time|datetime)"
    r"|(?:date|time) now|generated (?:at|on)",
    "age": r"age|ago|timeago|timesince|relative ?(?:time|date)|reltime|uptime|idle|last ?(?:seen|active)",
    "countdown": r"countdown|timer|time ?(?:left|remaining)",
    "counter": r"(?:view|visit|visitor|hit|comment|like|share|read|follower|reaction|online)s? ?(?:count(?:er)?|num)"
    r"|(?:(?:page ?)?views|visitors|hits|likes)$|(?:users|who s|whos) online",
    "icon": r"(?:fa|bi|icon|glyphicon|mdi|ti) (?:eye|comments?|chat|heart|thumbs? up)",
    "weather": r"weather|wetter|meteo|pogoda|(?:el|widget) tiempo|clima|tenki",
    "market": r"ticker|markets? (?:data|bar|strip|watch|widget)|stock (?:quotes?|widget)"
    r"|live (?:quotes?|rates?|prices?)",
    "rotating": r"random|rotat(?:or|ing|ion)|qotd|(?:quote|tip|word|fact|joke|picture|photo) of the day|fortune",
    "carousel": r"carousel|slider|slideshow|swiper|slick",
    "suggested": r"(?:related|recommended|suggested) ?(?:posts?|articles?|stories|products|videos|content|for you)"
    r"|related$|recommendations|trending|most (?:read|viewed|popular|shared)|popular (?:posts|now)"
    r"|also (?:like|bought|viewed|read)|recently viewed",
    "captcha": r"\w*captcha\w*|honeypot",
}
_MARK = re.compile(rf"\b(?=\w)(?:{'|'.join(f'(?P<{mark}>{pattern})' for mark, pattern in _MARKS.items())})\b")
# `has-ads` describes a layout, `weather-warning` is news, and a post's `tag-weather` is only its topic.
_NO_MARK = re.compile(
    r"^(?:tag|category|term|topic|has|with)\b"
    r"|\b(?:no|non|free|alerts?|warnings?|events?|hoc|details?|price|description|listings?)\b"
)
_ICON = re.compile(r"\b(?:icon|ico|glyphicon)\b|^(?:fa|bi|mdi|ti)\b")
_FIGURES = re.compile(r"\d+")  # `post-17` and `post-18` then share an entry of the cache.
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_REGION = re.compile(
    r"(?:(?:site|page|global|main|top|primary) ?)?(?:(?P<navigation>nav|navbar|navigation|breadcrumbs?)"
    r"|(?P<header>header|masthead|topbar)|(?P<footer>footer|colophon)|(?P<aside>sidebar))"
)
# Without groups and with a plain first character, a search is many times quicker. It holds for ASCII words.
_ANY_MARK = re.compile(rf" (?:{'|'.join(_MARKS.values())})\b")
_TO_SPACES = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(256))


class Hints(NamedTuple):
    region: str
    marks: tuple[str, ...]


def _words_of(name: str) -> str:
    if name.isascii() and name.islower():
        return " ".join(name.encode().translate(_TO_SPACES).decode().split())
    return _BETWEEN_WORDS.sub(" ", name).lower().strip()


@recalled
def _hints_of_name(name: str) -> Hints | None:
    words = _words_of(name)
    region = _REGION.fullmatch(words)
    if not region and words.isascii() and not _ANY_MARK.search(f" {words}"):
        return None
    marks = () if _NO_MARK.search(words) else tuple(found.lastgroup or "" for found in _MARK.finditer(words))
    if _ICON.search(words):
        marks = tuple(mark for mark in marks if mark == "icon")
    return Hints((region and region.lastgroup) or "", marks) if region or marks else None


def may_hint(names: str) -> bool:
    return any(map(_hints_of_name, _FIGURES.sub("0", names).split()))


@recalled
def hints_of(names: str) -> Hints | None:
    """The region and the marks that a class attribute, an id or a tag name suggests, if any."""
    found = [hints for name in _FIGURES.sub("0", names).split() if (hints := _hints_of_name(name))]
    if not found:
        return None
    marks = tuple(dict.fromkeys(mark for hints in found for mark in hints.marks))
    return Hints(next((hints.region for hints in found if hints.region), ""), marks)
