"""Under which key is a page stored? One that its URL gives, without what only names a session."""

import re
from collections.abc import Collection
from functools import lru_cache

from sitewarden.ids import derived_id
from sitewarden.urls import normalise

# Letters and digits by turns, which neither a word nor a number has.
TOKEN = re.compile(r"(?<![a-zA-Z0-9])(?=[a-zA-Z0-9]*?(?:\d[a-zA-Z]+\d|[a-zA-Z]\d+[a-zA-Z]))[a-zA-Z0-9]{8,}|\d{12,}")


def masked(url: str) -> str:
    """With one mark for each token."""
    return TOKEN.sub("*", url)


def without_sessions(url: str, slots: Collection[str]) -> str:
    if not slots:
        return url
    address, _, query = url.partition("?")
    parts = address.split("/")
    address = "/".join(masked(part) if f"/{number}" in slots else part for number, part in enumerate(parts, -2))
    kept = [pair for pair in query.split("&") if pair and f"{pair.partition('=')[0]}=" not in slots]
    return f"{address}?{'&'.join(kept)}" if kept else address


@lru_cache(maxsize=8192)
def page_key(url: str, sessions: tuple[str, ...] = ()) -> str:
    return derived_id(without_sessions(normalise(url), sessions))
