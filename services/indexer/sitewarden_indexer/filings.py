"""How do stored pages become what the register files? In portions of a bounded size, on as many cores as there are."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence

import structlog

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import Page, Reply
from sitewarden.crawldb.records.search import Listed
from sitewarden.kinds import has_content
from sitewarden.page_keys import page_key, without_sessions
from sitewarden.runtime.workers import LARGE_BYTES, WorkerLost, Workers
from sitewarden.urls import normalise
from sitewarden_indexer.fields import rank_step
from sitewarden_indexer.folder import Folder
from sitewarden_indexer.reading import Reading, Source, read_pages, unread
from sitewarden_indexer.register import Filing

PORTION_BYTES = 1_500_000
PORTION_PAGES = 100
PORTIONS_AT_ONCE = 8

Portion = list[tuple[Page, Reply]]

log = structlog.get_logger()


async def filings_of(
    db: CrawlDb, workers: Workers, folder: Folder, website_id: int, keys: Sequence[str], known: Mapping[str, float]
) -> AsyncIterator[list[Filing]]:
    """Of the pages whose `listed_at` is not the one that is `known`."""
    stored = await db.pages.get_many(website_id, keys)
    times = {key: stored[key].listed_at if key in stored else 0 for key in keys}
    stale = [key for key in times if times[key] != known.get(key, 0)]
    pages = {key: stored[key] for key in stale if times[key] and has_content(stored[key])}
    if gone := [Filing(Listed(times[key], website_id, key), folder.holds(key)) for key in stale if key not in pages]:
        yield gone
    ranks = await db.ranks.get_many(website_id, list(filter(folder.holds, pages))) if pages else {}
    portions = list(_portions(list(pages.values())))
    for start in range(0, len(portions), PORTIONS_AT_ONCE):
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(_read(db, workers, some)) for some in portions[start : start + PORTIONS_AT_ONCE]]
        yield [_filing(folder, page, ranks.get(page.key, 1), read) for task in tasks for page, read in task.result()]


def _portions(pages: Sequence[Page]) -> Iterator[Portion]:
    portion, size = Portion(), 0
    for page in pages:
        assert page.last_seen is not None
        portion.append((page, page.last_seen))
        if (size := size + page.last_seen.size) >= PORTION_BYTES or len(portion) == PORTION_PAGES:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


async def _read(db: CrawlDb, workers: Workers, portion: Portion) -> list[tuple[Page, Reading]]:
    """A page whose body has just been replaced is left out. The next sweep comes back to it."""
    bodies = await db.snapshots.bodies({reply.body_id for _, reply in portion})
    portion = [(page, reply) for page, reply in portion if reply.body_id in bodies]
    sources = [Source(reply, bodies[reply.body_id], page.sessions) for page, reply in portion]
    try:
        readings = await workers.run(sum(source.reply.size for source in sources), read_pages, sources)
    except WorkerLost:
        readings = [await _read_alone(workers, source) for source in sources]
    return [(page, reading) for (page, _), reading in zip(portion, readings, strict=True)]


async def _read_alone(workers: Workers, source: Source) -> Reading:
    try:
        return (await workers.run(LARGE_BYTES, read_pages, [source]))[0]
    except WorkerLost as error:
        return unread(source, str(error))


def _link(page: Page) -> str:
    """The address that its key was made from, so that a hit does not hand on the crawler's session."""
    address, _, query = (url := normalise(page.url)).partition("?")
    slots = [f"{pair.partition('=')[0]}=" for pair in query.split("&")] + [f"/{n}" for n in range(address.count("/"))]
    guesses = [(), page.sessions, *((slot,) for slot in slots)]
    return without_sessions(url, next((guess for guess in guesses if page_key(url, guess) == page.key), ()))


def _filing(folder: Folder, page: Page, rank: float, reading: Reading) -> Filing:
    if reading.fault:
        log.warning("a page's text cannot be indexed", url=page.url, reason=reading.fault)
    return Filing(
        page=Listed(page.listed_at, page.website_id, page.key),
        is_ours=folder.holds(page.key),
        url=_link(page),
        # One that says `noindex` comes last, or it would hide its copies from strangers too.
        standing=3 if reading.content.noindex else 2 if page.duplicate_of else int(page.is_copy),
        rank=rank_step(rank),
        content=reading.content,
        anchors={key: texts for key, texts in reading.anchors.items() if key != page.key and folder.holds(key)},
    )
