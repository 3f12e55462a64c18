"""Which stored pages are there to mine? They are read a few at a time, so memory does not grow with their number."""

from collections.abc import AsyncIterator

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Page
from sitewarden.kinds import has_content

PAGES_AT_ONCE = 100


async def stored_pages(db: CrawlDb, website_id: int, after: str = "") -> AsyncIterator[list[Page]]:
    """Those that have content, duplicates too, in the order of their keys."""
    while pages := await db.pages.page(website_id, after, PAGES_AT_ONCE):
        after = pages[-1].key
        if wanted := list(filter(has_content, pages)):
            yield wanted
