"""How does a text or a page become an original? It is checked and stored, and its customer's websites are searched."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import astuple
from typing import Self

from pydantic import Field, model_validator

from sitewarden.catalog import Catalog
from sitewarden.clock import utc_now
from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import NEWEST, Position, microseconds
from sitewarden.crawldb.records.originals import Original
from sitewarden.detect import Capture, Rules, Unreadable
from sitewarden.detect.document import tidy
from sitewarden.detect.formats.body import Body
from sitewarden.detect.reading import read
from sitewarden.errors import InvalidInput
from sitewarden.ids import random_id
from sitewarden.kinds import has_content
from sitewarden.mining.content import Content, content_of
from sitewarden.mining.originals.fetching import fetch_page
from sitewarden.page_keys import page_key
from sitewarden.runtime.guard import Guard
from sitewarden.stored import load
from sitewarden.urls import site_of
from sitewarden.websites import Url, Website
from sitewarden.wire import Input
from sitewarden.wording import count, cut, one_line

MAX_ORIGINALS = 1000
MAX_WORDS = 2_000_000
"""Of all of a customer's originals."""
MAX_CHARACTERS = 500_000
FEWEST_WORDS = 12
"""Different ones. Fewer are in many texts by chance."""
MAX_NAME_LENGTH = 200

_WEBSITES_AT_ONCE = 500
_TAG = re.compile(r"</(?:p|div|a|b|i|em|strong|span|li|h[1-6])>|<br\s*/?>", re.IGNORECASE)


class OriginalInput(Input):
    name: str = Field("", max_length=MAX_NAME_LENGTH)
    """By default the page's title, or the text's first words."""
    text: str | None = Field(None, max_length=MAX_CHARACTERS)
    """Plain text or HTML."""
    url: Url | None = None
    """The page that it is published on, which is never reported. Without a text, that page's main text is taken."""

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if self.text is None and self.url is None:
            raise InvalidInput("give a text or a url")
        return self


class Listed(Original):
    reproductions: int
    """How many pages have it now."""


def content_in(capture: Capture) -> Content:
    """Of a page or a file in any format that the detector reads."""
    try:
        return content_of(read(capture, Rules()))
    except Unreadable as error:
        raise InvalidInput(f"the original cannot be read: {error}") from None


def _content_of_text(text: str) -> Content:
    data = text.encode(errors="replace")
    if _TAG.search(text) or Body(Capture("", data)).is_html:
        return content_in(Capture("", data, (("content-type", "text/html; charset=utf-8"),)))
    return Content("", (), "\n".join(filter(None, map(tidy, text.splitlines()))))


def _counted(text: str) -> int:
    import numpy as np

    from sitewarden.mining.originals.words import weights, words_of

    if len(text) > MAX_CHARACTERS:
        raise InvalidInput(f"the original has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    hashes = words_of(text).hashes
    if (different := int(weights(np.unique(hashes)).sum())) < FEWEST_WORDS:
        raise InvalidInput(
            f"the original has {count(different, 'different word')}; it needs {FEWEST_WORDS} to be told from chance"
        )
    return round(float(weights(hashes).sum()))


class Registry:
    """Of one customer."""

    def __init__(self, db: CrawlDb, catalog: Catalog, customer_id: int) -> None:
        self._db = db
        self._catalog = catalog
        self._customer_id = customer_id

    async def register(self, wanted: OriginalInput, guard: Guard) -> Original:
        others = await self._db.originals.of_customer(self._customer_id)
        if len(others) >= MAX_ORIGINALS:
            raise InvalidInput(f"there are {MAX_ORIGINALS:,} originals, which is the limit; delete one first")
        urls = [wanted.url] if wanted.url else []
        if wanted.text is not None:
            content = await asyncio.to_thread(_content_of_text, wanted.text)
        else:
            capture = await self._stored(urls[0]) or await fetch_page(urls[0], guard)
            content = await asyncio.to_thread(content_in, capture)
            urls.append(capture.url)
        words = await asyncio.to_thread(_counted, content.text)
        if words + sum(other.words for other in others) > MAX_WORDS:
            raise InvalidInput(f"the originals would have more than {MAX_WORDS:,} words together; delete some first")
        excerpt = cut(one_line(content.text[:1000]), 300)
        original = Original(
            id=random_id(),
            customer_id=self._customer_id,
            name=one_line(wanted.name) or cut(one_line(content.title), MAX_NAME_LENGTH) or cut(excerpt, 60),
            urls=tuple(dict.fromkeys(urls)),
            words=words,
            excerpt=excerpt,
            created_at=utc_now(),
        )
        await self._db.originals.add(original, content.text)
        async for websites in self.websites():
            await self._db.originals.chores.ask([website.id for website in websites], time.time())
        return original

    async def get(self, original_id: str) -> Original | None:
        original = await self._db.originals.get(original_id)
        return original if original and original.customer_id == self._customer_id else None

    async def page(self, before: Position | None, limit: int) -> list[Listed]:
        """Newest first."""
        last = astuple(before or NEWEST)
        originals = await self._db.originals.of_customer(self._customer_id)
        return await self.counted([o for o in originals if (microseconds(o.created_at), o.id) < last][:limit])

    async def counted(self, originals: Sequence[Original]) -> list[Listed]:
        counts = await self._db.originals.count_reproductions([original.id for original in originals])
        return [Listed(**dict(original), reproductions=counts.get(original.id, 0)) for original in originals]

    async def _stored(self, url: str) -> Capture | None:
        """A website has it as it looks behind a login, or in a browser."""
        async for websites in self.websites():
            for website in websites:
                if site_of(url) in map(site_of, (website.url, *website.seeds)):
                    pages = (await self._db.pages.get_many(website.id, [page_key(url)])).values()
                    replies = [page.last_seen for page in pages if page.last_seen and has_content(page)]
                    if capture := next(iter(await load(self._db.snapshots, replies)), None):
                        return capture
        return None

    async def websites(self) -> AsyncIterator[list[Website]]:
        after = 0
        while websites := await self._catalog.websites.page(self._customer_id, after, _WEBSITES_AT_ONCE):
            yield websites
            after = websites[-1].id
