"""Where does a run go from a page?"""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from sitewarden.crawldb.records import Entry, Job, Kind, RunRecord, Standing
from sitewarden.ids import derived_id
from sitewarden.urls import domain_of, normalise, site_of
from sitewarden.websites import MAX_DEPTH
from sitewarden_crawler.traps import suspicion
from sitewarden_crawler.visit import Visit

# Deeper than any page, so that a real link to the same URL replaces the entry.
_OUTSIDE = MAX_DEPTH + 1
_TIER = _OUTSIDE + 2
_FIRST, _LAST = -1, Standing.NEW + 1


@dataclass(frozen=True, slots=True)
class Lead:
    url: str
    depth: int
    kind: Kind = Kind.PAGE
    added: bool = False
    if_watched: bool = False
    """It is followed only to a page that is watched already."""
    source: Entry | None = None
    """The page that links to it."""

    @property
    def key(self) -> str:
        is_page = self.kind in (Kind.PAGE, Kind.PROBE)
        return page_key(self.url) if is_page else derived_id(self.kind, normalise(self.url))


def page_key(url: str) -> str:
    return derived_id(normalise(url))


def seed(run: RunRecord) -> Entry:
    url = run.job.url
    return Entry(run.crawl_run_id, page_key(url), url, domain_of(url), depth=0, priority=0, sequence=0, start=True)


def leads(visit: Visit, job: Job, site: str) -> Iterator[Lead]:
    if visit.follow and job.watch_scripts and visit.entry.kind is Kind.PAGE:
        yield from (Lead(url, _OUTSIDE, Kind.SCRIPT, url in visit.page.renamed_scripts) for url in visit.page.scripts)
    yield from (lead for lead in _onward(visit, job) if site_of(lead.url) == site)


def is_expanded(visit: Visit, job: Job) -> bool:
    return visit.entry.depth < job.max_depth and not (visit.page.nofollow and job.obey_robots)


def _onward(visit: Visit, job: Job) -> Iterator[Lead]:
    page, entry, gained = visit.page, visit.entry, set(visit.page.gained)
    if entry.kind is Kind.SITEMAP:
        # A listed page is a starting point. An index may not list another, which also bounds their number.
        children = page.sitemaps if entry.depth == _OUTSIDE else ()
        yield from (Lead(url, _OUTSIDE + 1, Kind.SITEMAP, url in gained) for url in children)
        yield from (Lead(url, 0, added=url in gained) for url in page.links)
        yield from _probes(page.lost)
    elif page.removed and (job.max_depth or job.sitemap):
        yield from _probes(page.links)
    elif visit.follow and entry.kind is Kind.PAGE:
        if job.sitemap and visit.is_start:
            yield from (Lead(url, _OUTSIDE, Kind.SITEMAP) for url in page.sitemaps)
        if is_expanded(visit, job):
            doubtful = set(page.doubtful)
            for url in page.links:
                yield Lead(url, entry.depth + 1, added=url in gained, if_watched=url in doubtful, source=entry)
            yield from _probes(page.lost)


def _probes(urls: Iterable[str]) -> Iterator[Lead]:
    return (Lead(url, _OUTSIDE, Kind.PROBE, if_watched=True) for url in urls)


def _tier(kind: Kind, standing: Standing, trap: str) -> int:
    if kind is Kind.SITEMAP:
        return _FIRST
    if kind is not Kind.PAGE:
        return Standing.NEW
    return _LAST if trap and standing is Standing.NEW else standing


def entries(run_id: str, found: Iterable[Lead], standings: Mapping[str, Standing]) -> Iterator[Entry]:
    """Breadth-first, with the pages already watched ahead of the rest, so that a budget keeps covering the same."""
    sequence = count(time.time_ns())
    for lead in found:
        standing = standings.get(key := lead.key, Standing.NEW)
        if lead.if_watched and standing is Standing.NEW:
            continue
        trap = suspicion(lead.url, lead.source.url, lead.source.trap) if lead.source else ""
        yield Entry(
            run_id=run_id,
            key=key,
            url=lead.url,
            domain=domain_of(lead.url),
            depth=lead.depth,
            priority=_tier(lead.kind, standing, trap) * _TIER + lead.depth,
            sequence=next(sequence),
            kind=lead.kind,
            added=lead.added and standing is Standing.NEW,
            trap=trap,
        )
