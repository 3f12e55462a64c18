"""What does a query ask for? Any text within the limits has a meaning, and none of it is syntax to the index."""

import html
import re
import unicodedata
from contextlib import suppress
from typing import NamedTuple

from sitewarden.errors import InvalidInput
from sitewarden.search.words import UNSPACED, fold, is_unspaced, spaced
from sitewarden.urls import parse_url

MAX_CHARACTERS = 1000
MAX_TERMS = 32
MAX_WORDS = 200
"""With those in phrases."""
MAX_FOLDERS = 8

_MARKUP = re.compile(r"<!--.*?-->|<(script|style)\b[^<>]*>.*?</\1\s*>|</?[a-z!][^<>]*>", re.IGNORECASE | re.DOTALL)
_QUOTES = str.maketrans(dict.fromkeys("“”„«»「」＂", '"'))
_PART = re.compile(r'(?<!\S)site:"?([^\s"]+)"?|"([^"]*)"|([^\s"]+)', re.IGNORECASE)
_WORD = re.compile(rf"[{UNSPACED}]+|[^\s{UNSPACED}]+")


class Term(NamedTuple):
    text: str
    quoted: bool = False
    """It is neither corrected nor inflected."""

    @property
    def words(self) -> list[str]:
        """They must stand together. A name with `_` is one word, unless it is in a phrase."""
        return spaced(self.text).split() if " " in self.text or is_unspaced(self.text) else [self.text]


class Query(NamedTuple):
    terms: tuple[Term, ...]
    """A page must have them all."""
    sites: tuple[str, ...] = ()
    """A page must be on one of them."""

    def __str__(self) -> str:
        terms = (f'"{term.text}"' if term.quoted else term.text for term in self.terms)
        return " ".join([*terms, *(f"site:{site}" for site in self.sites)])


def parse_query(text: str) -> Query:
    if len(text) > MAX_CHARACTERS:
        raise InvalidInput(f"the query has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    if "<" in text or "&" in text:
        # A URL's `&copy=1` is no entity.
        text = re.sub(r"&#?\w{1,32};", lambda entity: html.unescape(entity[0]), _MARKUP.sub(" ", text))
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_QUOTES)
    terms: list[Term] = []
    sites = []
    for site, phrase, loose in _PART.findall(text):
        words = [word for word in _WORD.findall(fold(phrase or loose)) if word.strip("_")]
        if site:
            sites.append(_site(site))
        elif loose:
            terms += map(Term, words)
        elif words:
            terms.append(Term(" ".join(words), quoted=True))
    if (count := len(terms) + len(sites)) > MAX_TERMS:
        raise InvalidInput(f"the query has {count} words; the limit is {MAX_TERMS}")
    if len(text) > MAX_WORDS and (count := sum(len(term.words) for term in terms)) > MAX_WORDS:
        raise InvalidInput(f"the query's phrases have {count} words; the limit is {MAX_WORDS}")
    return Query(tuple(terms), tuple(sites))


def _site(typed: str) -> str:
    with suppress(ValueError):
        return _places(parse_url(typed.lstrip("*.")))[-1]
    raise InvalidInput(f"site: takes a host and perhaps a path, as in site:example.com/docs, and not {typed[:100]!a}")


def _places(url: str) -> list[str]:
    """Its server, and then each folder on the way to it."""
    server, *folders = filter(None, url.partition("?")[0].split("/")[2:])
    places = [server.removeprefix("www.")]
    for folder in folders[:MAX_FOLDERS]:
        places.append(f"{places[-1]}/{folder}")
    return places


def sites_of(url: str) -> set[str]:
    """Each value of `site:` that finds the URL."""
    places = _places(url)
    host = re.sub(r":\d+$", "", places[0])
    labels = host.split(".")
    domains = [] if labels[-1].isdigit() else [".".join(labels[start:]) for start in range(1, len(labels))]
    return {*places, *(host + place.removeprefix(places[0]) for place in places), *domains}
