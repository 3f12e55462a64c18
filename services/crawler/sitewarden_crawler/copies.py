"""Which pages say the same as another, or nearly, and which of those only stand in for a page that does not exist?

The first URL stays the first of its kind. A copy is checked like any page; only what lies behind it goes later.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sitewarden.crawldb import CrawlDb
from sitewarden.crawldb.records import UNKNOWN, Entry, Kind, Page, RunRecord, State
from sitewarden.detect import likeness
from sitewarden.ids import derived_id
from sitewarden.urls import domain_of
from sitewarden_crawler.priorities import OUTSIDE, priority
from sitewarden_crawler.visit import Visit

COPIES_BEFORE_A_DECOY = 5
MAX_DECOYS = 10


def has_many_pages(run: RunRecord) -> bool:
    """A website of one page has nothing to compare it with."""
    return bool(run.job.max_depth or run.job.sitemap or run.many_seeds)


async def mark_copies(db: CrawlDb, run: RunRecord, visits: Sequence[Visit]) -> None:
    pages = [visit for visit in visits if visit.entry.kind is Kind.PAGE and visit.entry.state is State.DONE]
    fresh = [visit for visit in pages if visit.page.signature != visit.before.signature]
    if fresh and has_many_pages(run):
        await _find_firsts(db, run, sorted(fresh, key=lambda visit: (visit.entry.depth, visit.entry.sequence)))
    for visit in pages:
        page = visit.page
        if visit.is_start:
            visit.change_page(soft_404=False)
        elif any(likeness.same_text(page.signature, s) for s in run.missing):
            visit.change_page(soft_404=True)
        if visit.page.soft_404:
            visit.entry = replace(visit.entry, state=State.DUPLICATE)


async def _find_firsts(db: CrawlDb, run: RunRecord, visits: Sequence[Visit]) -> None:
    bands = {visit.page.key: likeness.bands(visit.page.signature) for visit in visits}
    wanted = {band: visit.page.key for visit in reversed(visits) for band in bands[visit.page.key]}
    holders = wanted | await db.pages.claim_bands(run.website_id, wanted)
    earlier = set(holders.values()) - bands.keys()
    pages = await db.pages.get_many(run.website_id, earlier) if earlier else {}
    for visit in visits:
        page = visit.page
        first = _first(page, [holders[band] for band in bands[page.key]], pages)
        is_copy = first is not None and likeness.same_text(page.signature, first.signature)
        visit.change_page(resembles=first and first.key, is_copy=is_copy, soft_404=False)
        pages[page.key] = visit.page


def _first(page: Page, keys: Sequence[str], pages: Mapping[str, Page]) -> Page | None:
    """A band's holder may have changed since, so it is judged as it is now."""
    others = (pages[key] for key in keys if key in pages and key != page.key)
    alike = (other for other in others if likeness.alike(page.signature, other.signature))
    return next((other for other in alike if not other.removed and other.resembles != page.key), None)


def decoys(run: RunRecord, visits: Sequence[Visit]) -> list[Entry]:
    """Where copies pile up, ask for a page that cannot exist. Whatever says the same as its answer is a soft 404."""
    new = (visit for visit in visits if visit.entry.state is State.DONE and visit.before.baseline is None)
    copies = [visit for visit in new if visit.page.is_copy and visit.page.links]
    if not copies or run.pages_alike + len(copies) < COPIES_BEFORE_A_DECOY:
        return []
    found: dict[str, Entry] = {}
    for visit in copies:
        key = derived_id(Kind.DECOY, visit.page.resembles)
        if key not in run.decoys and len(run.decoys) + len(found) < MAX_DECOYS and not visit.is_start:
            folder = visit.entry.url.partition("?")[0].rpartition("/")[0]
            url, first = f"{folder}/no-such-page-{key[:12]}", priority(Kind.DECOY, OUTSIDE, UNKNOWN, 0)
            found[key] = Entry(run.crawl_run_id, key, url, domain_of(url), OUTSIDE, first, 0, Kind.DECOY)
    return list(found.values())
