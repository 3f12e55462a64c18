"""Which URLs are one page? Those that differ only in what chooses no content, redirect, or gave the same bytes."""

import asyncio
from collections.abc import AsyncIterable, Iterable, Iterator
from typing import NamedTuple

from sitewarden.crawldb.records import Page
from sitewarden.mining.jobs.engine import Engine
from sitewarden.mining.jobs.shuffle import joined, map_reduce
from sitewarden.page_keys import page_key
from sitewarden.wire import Model


class Duplicates(Model):
    url: str
    """The one to keep: the shortest from which a page of its own came."""
    duplicates: list[str]


class DuplicatesReport(Model):
    urls: int
    """Of stored pages, and in their links."""
    distinct: int
    groups: list[Duplicates]
    """The largest first."""


class _Stored(NamedTuple):
    url: str
    landing: str
    body: str
    duplicate_of: str | None
    links: tuple[str, ...]
    sessions: tuple[str, ...]


_Mention = tuple[str, bool]
"""A URL, and whether the key is its own, under which it is counted."""


def _mentions(page: _Stored) -> Iterator[tuple[str, _Mention]]:
    for url in (page.url, page.landing, *page.links):
        yield page_key(url, page.sessions), (url, True)
    for key in filter(None, (page_key(page.landing, page.sessions), page.duplicate_of, page.body)):
        yield key, (page.url, False)


def _shared(keys: Iterable[set[_Mention]]) -> tuple[int, list[set[str]]]:
    """The number of URLs, and those that share a key."""
    urls, groups = 0, []
    for mentions in keys:
        urls += sum(is_own for _, is_own in mentions)
        if len(group := {url for url, _ in mentions}) > 1:
            groups.append(group)
    return urls, groups


async def find_duplicates(engine: Engine, pages: AsyncIterable[list[Page]]) -> DuplicatesReport:
    served: set[str] = set()

    async def stored() -> AsyncIterable[list[_Stored]]:
        async for some in pages:
            found = [
                _Stored(p.url, reply.url, reply.body_digest if reply.size else "", p.duplicate_of, p.links, p.sessions)
                for p in some
                if (reply := p.last_seen)
            ]
            served.update(page.landing for page in found if not page.duplicate_of)
            yield found

    parts = await map_reduce(engine, stored(), _mentions, _shared)
    groups = []
    for group in await asyncio.to_thread(joined, (group for _, shared in parts for group in shared)):
        kept = min(group, key=lambda url: (url not in served, len(url), url))
        groups.append(Duplicates(url=kept, duplicates=[url for url in group if url != kept]))
    urls = sum(count for count, _ in parts)
    return DuplicatesReport(urls=urls, distinct=urls - sum(len(group.duplicates) for group in groups), groups=groups)
