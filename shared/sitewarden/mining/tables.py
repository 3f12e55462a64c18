"""Which tables can be drawn from a website? Its records, its pages' text and metadata, and its links."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from functools import partial

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Page
from sitewarden.detect import Capture, Rules, Unreadable
from sitewarden.detect.reading import read
from sitewarden.mining.content import content_of
from sitewarden.mining.corpus import stored_pages, with_bodies
from sitewarden.mining.extraction import Plain, Record, extract
from sitewarden.mining.parsed import Parsed
from sitewarden.mining.rules import PAGE_COLUMN, Rule, parse_rules

PAGE_COLUMNS = (
    *("url", "title", "text", "description", "language", "canonical", "content_type", "date", "rank", "headings"),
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

    @property
    def columns(self) -> tuple[str, ...]:
        if self._rules:
            return _page_column(self._rules), *self._rules
        return LINK_COLUMNS if self._is_links else PAGE_COLUMNS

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
        rows_of = partial(_records, self._rules) if self._rules else partial(_whole, ranks)
        async for some in with_bodies(db, pages):
            for page, capture in some:
                try:
                    rows = await asyncio.to_thread(rows_of, page, capture)
                except Unreadable as error:
                    skipped(page.url, str(error))
                else:
                    yield rows


def _page_column(rules: Mapping[str, Rule]) -> str:
    return f"page_{PAGE_COLUMN}" if PAGE_COLUMN in rules else PAGE_COLUMN


def _records(rules: Mapping[str, Rule], page: Page, capture: Capture) -> list[Record]:
    return [{_page_column(rules): page.url, **record} for record in extract(capture, rules)]


def _whole(ranks: Mapping[str, float], page: Page, capture: Capture) -> list[Record]:
    document, parsed = read(capture, Rules()), Parsed(capture)
    content, metadata = content_of(document), parsed.metadata
    record: Record = {
        "url": page.url,
        "title": content.title,
        "text": content.text,
        "description": metadata.get("description") or metadata.get("og:description"),
        "language": document.language or None,
        "canonical": document.canonical,
        "content_type": (capture.header("content-type") or "").partition(";")[0].strip() or None,
        "date": f"{capture.date:%Y-%m-%dT%H:%M:%SZ}" if capture.date else None,
        "rank": round(ranks[page.key], 6) if page.key in ranks else None,
        "headings": [*content.headings],
        "metadata": {**metadata},
        "json_ld": Plain()(parsed.linked_data),
    }
    return [record]
