"""What do some stored pages reproduce of a customer's originals?"""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

from sitewarden.clock import utc_now
from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Page
from sitewarden.crawldb.records.originals import Original, Passage, Reproduction
from sitewarden.detect import Capture, Rules, Unreadable
from sitewarden.detect.reading import read
from sitewarden.mining.content import shown_blocks
from sitewarden.mining.corpus import with_bodies
from sitewarden.mining.originals.matching import Match, Matcher
from sitewarden.urls import normalise, server_of
from sitewarden.wording import cut

MAX_SCREENED_CHARACTERS = 3_000_000
MAX_PASSAGES = 10
MAX_PASSAGE_LENGTH = 1500
KEPT_WORDS = 3_000_000
KEPT_CUSTOMERS = 1000

_FOLDER_END = re.compile(r"/(?:index\.(?:html?|php))?$")


@dataclass(frozen=True, slots=True)
class _Collection:
    ids: Sequence[str]
    originals: list[Original]
    texts: list[str]
    matcher: Matcher


_kept: OrderedDict[int, _Collection] = OrderedDict()
"""By customer, the last used at the end. An original never changes, so one is good while its ids are the same."""


async def _collection(db: CrawlDb, customer_id: int, original_ids: Sequence[str]) -> _Collection:
    if (collection := _kept.get(customer_id)) is None or collection.ids != original_ids:
        stored = await db.originals.texts(original_ids)
        originals = [original for original in await db.originals.of_customer(customer_id) if original.id in stored]
        texts = [stored[original.id] for original in originals]
        collection = _Collection(original_ids, originals, texts, await asyncio.to_thread(Matcher, texts))
        _kept.pop(customer_id, None)
        while len(_kept) >= KEPT_CUSTOMERS or (
            _kept and sum(len(each.matcher) for each in (collection, *_kept.values())) > KEPT_WORDS
        ):
            _kept.popitem(last=False)
        _kept[customer_id] = collection
    _kept.move_to_end(customer_id)
    return collection


async def reproductions_on(
    db: CrawlDb, customer_id: int, original_ids: Sequence[str], pages: Sequence[Page], rules: Rules
) -> list[tuple[Original, Reproduction]]:
    collection, found = await _collection(db, customer_id, original_ids), []
    async for some in with_bodies(db, pages):
        for page, capture in some:
            found += await asyncio.to_thread(_on_page, collection, page, capture, rules)
    return found


def screened_text(capture: Capture, rules: Rules) -> str:
    """All that a visitor sees, since a copy can stand anywhere on a page."""
    try:
        return "\n".join([block.text for block in shown_blocks(read(capture, rules))])[:MAX_SCREENED_CHARACTERS]
    except Unreadable:
        return ""


def _on_page(
    collection: _Collection, page: Page, capture: Capture, rules: Rules
) -> list[tuple[Original, Reproduction]]:
    text, found = screened_text(capture, rules), []
    for match in collection.matcher.find(text):
        original = collection.originals[match.original]
        if not _is_home(original, page, capture):
            reproduction = Reproduction(
                original_id=original.id,
                website_id=page.website_id,
                page_key=page.key,
                url=page.url,
                overlap=round(match.overlap, 4),
                words=match.words,
                passages=_passages(match, collection.texts[match.original], text),
                found_at=utc_now(),
            )
            found.append((original, reproduction))
    return found


def _passages(match: Match, original: str, text: str) -> tuple[Passage, ...]:
    """The longest, in the order of the page."""
    longest = sorted(match.passages, key=lambda spans: spans[1][0] - spans[1][1])[:MAX_PASSAGES]
    return tuple(
        Passage(original=cut(original[a:b], MAX_PASSAGE_LENGTH), found=cut(text[c:d], MAX_PASSAGE_LENGTH))
        for (a, b), (c, d) in sorted(longest, key=lambda spans: spans[1])
    )


def _is_home(original: Original, page: Page, capture: Capture) -> bool:
    """Whoever copies a page may copy its canonical link too, so that counts only on the original's own server."""
    urls = [page.url, capture.url]
    if page.canonical and server_of(page.canonical) == server_of(capture.url):
        urls.append(page.canonical)
    return not set(map(_place, original.urls)).isdisjoint(map(_place, urls))


def _place(url: str) -> tuple[str, str, str]:
    path, _, query = normalise(url).split("/", 3)[3].partition("?")
    return server_of(url), _FOLDER_END.sub("", f"/{path}"), query
