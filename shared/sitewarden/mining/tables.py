"""Which tables can be drawn from a website? Its records, its pages' text and metadata, and its links."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Page
from sitewarden.detect import Capture, Rules, Unreadable
from sitewarden.detect.reading import read
from sitewarden.mining.content import content_of
from sitewarden.mining.corpus import stored_pages, with_bodies
from sitewarden.mining.extraction import Plain, Record, extract
from sitewarden.mining.parsed import Parsed
from sitewarden.mining.rules import PAGE_COLUMN, parse_rules

PAGE_COLUMNS = (
    *("title", "text", "description", "language", "canonical", "content_type", "date", "rank", "headings"),
    *("metadata", "json_ld"),
)
LINK_COLUMNS = ("source", "target", "nofollow")

Skipped = Callable[[str, str], None]
"""Hears the URL of a page that gives nothing, and why."""
Rows = AsyncGenerator[list[Record], None]
"""Those of one page at a time."""


class Table:
    """`what` is `records`, `pages` or `links`. A website without rules has its pages for records."""

    def __init__(self, website_id: int, what: str, fields: Mapping[str, str]) -> None:
        self._website_id = website_id
        self._is_links = what == "links"
        self._rules = parse_rules(fields) if what == "records" else {}
        self.page_column = f"page_{PAGE_COLUMN}" if PAGE_COLUMN in self._rules else PAGE_COLUMN

    @property
    def columns(self) -> tuple[str, ...]:
        return LINK_COLUMNS if self._is_links else (self.page_column, *(self._rules or PAGE_COLUMNS))

    async def rows(self, db: CrawlDb, skipped: Skipped) -> Rows:
        async with aclosing(stored_pages(db, self._website_id)) as portions:
            async for portion in portions:
                pages = [page for page in portion if not page.duplicate_of]
                async with aclosing(self.rows_of(db, pages, skipped)) as found:
                    async for rows in found:
                        yield rows

    async def rows_of(self, db: CrawlDb, pages: list[Page], skipped: Skipped) -> Rows:
        if self._is_links:
            for page in pages:
                yield [{"source": page.url, "target": url, "nofollow": page.nofollow} for url in page.links]
            return
        ranks = {} if self._rules else await db.ranks.get_many(self._website_id, [page.key for page in pages])
        async for some in with_bodies(db, pages):
            for page, capture in some:
                try:
                    rows = await asyncio.to_thread(self._records, page, capture, ranks.get(page.key))
                except Unreadable as error:
                    skipped(page.url, str(error))
                else:
                    yield rows

    def _records(self, page: Page, capture: Capture, rank: float | None) -> list[Record]:
        found = extract(capture, self._rules) if self._rules else [_whole(capture, rank)]
        return [{self.page_column: page.url, **record} for record in found]


def side_by_side(what: str, fields_of: Mapping[int, Mapping[str, str]]) -> list[Table]:
    """The tables of some websites, which all name their pages in one column that holds nothing else."""
    tables = [Table(website_id, what, fields) for website_id, fields in fields_of.items()]
    shared = next((table.page_column for table in tables if table.page_column != PAGE_COLUMN), PAGE_COLUMN)
    for table in tables:
        table.page_column = shared
    return tables


def _whole(capture: Capture, rank: float | None) -> Record:
    document, parsed = read(capture, Rules()), Parsed(capture)
    content, metadata = content_of(document), parsed.metadata
    return {
        "title": content.title,
        "text": content.text,
        "description": metadata.get("description") or metadata.get("og:description"),
        "language": document.language or None,
        "canonical": document.canonical,
        "content_type": (capture.header("content-type") or "").partition(";")[0].strip() or None,
        "date": f"{capture.date:%Y-%m-%dT%H:%M:%SZ}" if capture.date else None,
        "rank": rank and round(rank, 6),
        "headings": [*content.headings],
        "metadata": {**metadata},
        "json_ld": Plain()(parsed.linked_data),
    }
