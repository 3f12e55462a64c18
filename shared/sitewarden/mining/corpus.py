"""Which stored pages are there to mine? They are read a few at a time, so memory does not grow with their number."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Page, Reply
from sitewarden.detect import Capture
from sitewarden.kinds import has_content
from sitewarden.stored import load

PAGES_AT_ONCE = 100
BYTES_AT_ONCE = 2_000_000
"""Of bodies, unless one alone is larger."""


async def stored_pages(db: CrawlDb, website_id: int, after: str = "") -> AsyncGenerator[list[Page], None]:
    """Those that have content, duplicates too, in the order of their keys."""
    while pages := await db.pages.page(website_id, after, PAGES_AT_ONCE):
        after = pages[-1].key
        if wanted := list(filter(has_content, pages)):
            yield wanted


async def pages_of_all(db: CrawlDb, website_ids: Iterable[int]) -> AsyncIterator[list[Page]]:
    for website_id in website_ids:
        async for pages in stored_pages(db, website_id):
            yield pages


async def with_bodies(db: CrawlDb, pages: Iterable[Page]) -> AsyncIterator[list[tuple[Page, Capture]]]:
    """As last seen. One whose body has gone meanwhile is left out."""
    for some in _portions(pages):
        captures = await load(db.snapshots, [reply for _, reply in some])
        yield [(page, capture) for (page, _), capture in zip(some, captures, strict=True) if capture]


def _portions(pages: Iterable[Page]) -> Iterator[list[tuple[Page, Reply]]]:
    portion: list[tuple[Page, Reply]] = []
    size = 0
    for page in pages:
        if reply := page.last_seen:
            if portion and size + reply.size > BYTES_AT_ONCE:
                yield portion
                portion, size = [], 0
            portion.append((page, reply))
            size += reply.size
    if portion:
        yield portion
