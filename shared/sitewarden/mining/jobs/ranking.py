"""How does a website get its ranks? Its stored links become a graph of numbers, on which PageRank runs.

A link to a URL that redirects to a page, or that is a duplicate of it, is a link to that page. Links from a page to
itself, repeated links, links to what is not stored and those of a `nofollow` page count for nothing.
"""

import asyncio
import time
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitewarden.clock import utc_now
from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Page
from sitewarden.crawldb.records.ranks import Ranking
from sitewarden.mining.corpus import stored_pages
from sitewarden.mining.jobs.engine import PARTS, Embedded, Engine, Result
from sitewarden.mining.jobs.pagerank import Links, pagerank
from sitewarden.page_keys import page_key

_LONGEST_CHAIN = 5

_Linking = tuple[tuple[str, ...], tuple[str, ...]]
"""A page's links, and where they hold session ids."""


class _Piece(NamedTuple):
    """The links of some pages in a row, by the names of their targets."""

    first: int
    counts: NDArray[np.int64]
    names: NDArray[np.uint64]


class _Directory(NamedTuple):
    """The number of the page that each name stands for, in the order of the names."""

    names: NDArray[np.uint64]
    numbers: NDArray[np.int32]


def _name(key: str) -> int:
    return int(key[:16], 16)


def _named(first: int, pages: list[_Linking]) -> _Piece:
    names = (_name(page_key(url, sessions)) for links, sessions in pages for url in links)
    return _Piece(first, np.array([len(links) for links, _ in pages]), np.fromiter(names, np.uint64))


def _numbered(directory: _Directory, *pieces: _Piece) -> Links:
    found = []
    for first, counts, names in pieces:
        places = np.searchsorted(directory.names, names) % len(directory.names)
        sources, targets = np.repeat(np.arange(first, first + len(counts)), counts), directory.numbers[places]
        counted = (directory.names[places] == names) & (sources != targets)
        found.append(np.unique(sources[counted].astype(np.int64) << 32 | targets[counted]))
    pairs = np.concatenate(found)
    return Links((pairs >> 32).astype(np.int32), pairs.astype(np.int32))


def _count(links: Links) -> int:
    return len(links.sources)


@dataclass(slots=True)
class _Pages:
    keys: list[str] = field(default_factory=list)
    aliases: dict[int, int] = field(default_factory=dict)
    """The name of the page that a duplicate, or the end of a redirect, stands for."""

    def add(self, page: Page) -> bool:
        """Returns whether it is a page of its own."""
        if page.last_seen and page.last_seen.url != page.url:
            landing = page_key(page.last_seen.url, page.sessions)
            self.aliases.setdefault(_name(landing), _name(page.duplicate_of or page.key))
        if page.duplicate_of:
            self.aliases[_name(page.key)] = _name(page.duplicate_of)
            return False
        self.keys.append(page.key)
        return True

    def directory(self) -> _Directory:
        numbers = {_name(key): number for number, key in enumerate(self.keys)}
        for _ in range(_LONGEST_CHAIN):
            numbers |= {a: numbers[name] for a, name in self.aliases.items() if a not in numbers and name in numbers}
        names = np.fromiter(numbers, np.uint64)
        order = np.argsort(names)
        return _Directory(names[order], np.fromiter(numbers.values(), np.int32)[order])


async def _graph(db: CrawlDb, website_id: int, engine: Engine) -> tuple[list[str], list[Result[Links]]]:
    pages, pieces = _Pages(), []
    async for some in stored_pages(db, website_id):
        first = len(pages.keys)
        if own := [(() if page.nofollow else page.links, page.sessions) for page in some if pages.add(page)]:
            pieces.append(await engine.submit(partial(_named, first, own)))
    directory = await engine.share(await asyncio.to_thread(pages.directory))
    starts = range(min(PARTS, len(pieces)))
    return pages.keys, [await engine.submit(_numbered, directory, *pieces[start::PARTS]) for start in starts]


async def rank_website(db: CrawlDb, website_id: int, engine: Engine | None = None) -> Ranking:
    """Work out the ranks and store them."""
    engine = engine or Embedded()
    keys, parts = await _graph(db, website_id, engine)
    links = sum([await engine.fetch(await engine.submit(_count, part)) for part in parts])
    ranks = await pagerank(engine, len(keys), parts) * len(keys)
    ranking = Ranking(website_id=website_id, ranked_at=utc_now(), pages=len(keys), links=links)
    await db.ranks.replace(ranking, zip(keys, map(float, ranks), strict=True))
    return ranking


async def refresh_ranks(db: CrawlDb, website_id: int) -> Ranking | None:
    """Now, if its links have changed since it was ranked."""
    # It stays due meanwhile, so an interruption leaves it to the next command or to the services.
    if not (chore := await db.ranks.chores.claim(inf, time.time(), website_id)):
        return None
    ranking = await rank_website(db, website_id)
    await db.ranks.chores.finish(chore)
    return ranking
