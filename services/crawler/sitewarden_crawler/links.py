"""Where does a run go from a page?"""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from sitewarden.crawldb.records import Entry, Job, Kind, RunRecord, Standing, State
from sitewarden.ids import derived_id
from sitewarden.urls import domain_of, normalise, site_of
from sitewarden.websites import MAX_DEPTH
from sitewarden_crawler.presence import is_added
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
    state: State = State.PENDING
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
    page, depth = visit.page, visit.entry.depth
    if visit.follow and job.watch_scripts and visit.entry.kind is Kind.PAGE:
        yield from (Lead(url, _OUTSIDE, Kind.SCRIPT) for url in page.scripts)
    if visit.entry.kind is Kind.SITEMAP:
        yield from _listed(visit, site)
    if visit.follow and job.sitemap and visit.is_start:
        yield from (Lead(url, _OUTSIDE, Kind.SITEMAP) for url in page.sitemaps if site_of(url) == site)
    if page.removed and not visit.before.removed and job.max_depth:
        yield from _probes(page.links, site)
    if not visit.follow or visit.entry.kind is not Kind.PAGE:
        return
    if (
        (job.max_depth or job.sitemap)
        and page.last_seen
        and page.last_seen.redirects
        and visit.entry.state is State.DONE
    ):
        # Its content has just been seen, so a link straight to it needs no request.
        yield Lead(page.last_seen.url, depth, Kind.PROBE, state=State.DONE)
    if depth < job.max_depth and not (page.nofollow and job.obey_robots):
        gained, lost = _link_changes(visit)
        yield from (
            Lead(url, depth + 1, added=url in gained, source=visit.entry) for url in page.links if site_of(url) == site
        )
        yield from _probes(lost, site)


def _listed(visit: Visit, site: str) -> Iterator[Lead]:
    """A listed page is a starting point. It is added if a sitemap that we knew, or a new one, newly lists it."""
    old, new = visit.before, visit.page
    known = old.document_digest is not None or visit.entry.added
    were = {*old.links, *old.sitemaps}
    for urls, depth, kind in ((new.links, 0, Kind.PAGE), (new.sitemaps, _OUTSIDE + 1, Kind.SITEMAP)):
        # An index may not list another, which is also what bounds their number.
        if depth != visit.entry.depth:
            yield from (Lead(url, depth, kind, known and url not in were) for url in urls if site_of(url) == site)
    yield from _probes(set(old.links) - set(new.links), site)


def _probes(urls: Iterable[str], site: str) -> Iterator[Lead]:
    return (Lead(url, _OUTSIDE, Kind.PROBE) for url in urls if site_of(url) == site)


def _link_changes(visit: Visit) -> tuple[set[str], set[str]]:
    """The links that the site added to this page, and those that it took away."""
    old, new = visit.before.links, visit.page.links
    if visit.before.baseline is None:
        return (set(new) if is_added(visit) else set()), set()
    if old == new:
        return set(), set()
    were, are = set(map(normalise, old)), set(map(normalise, new))
    lost = {url for url in old if normalise(url) not in are}
    # Links that replace others while the detector sees no change are a rotating widget, or carry a token.
    if lost and not visit.alerts:
        return set(), lost
    return {url for url in new if normalise(url) not in were}, lost


def entries(run_id: str, found: Mapping[tuple[str, Kind], Lead], standings: Mapping[str, Standing]) -> Iterator[Entry]:
    """Breadth-first, with the pages already watched ahead of the rest, so that a budget keeps covering the same."""
    sequence = count(time.time_ns())
    for (key, _), lead in found.items():
        standing = standings.get(key, Standing.NEW)
        # Only a watched page is worth a probe, and only one that is not watched may go unrequested.
        if lead.kind is Kind.PROBE and (standing is Standing.NEW) == (lead.state is State.PENDING):
            continue
        tier = standing if lead.kind is Kind.PAGE else _FIRST if lead.kind is Kind.SITEMAP else Standing.NEW
        trap = suspicion(lead.url, lead.source.url, lead.source.trap) if lead.source else ""
        tier = _LAST if trap and standing is Standing.NEW else tier
        yield Entry(
            run_id=run_id,
            key=key,
            url=lead.url,
            domain=domain_of(lead.url),
            depth=lead.depth,
            priority=tier * _TIER + lead.depth,
            sequence=next(sequence),
            kind=lead.kind,
            added=lead.added and standing is Standing.NEW,
            trap=trap,
            state=lead.state,
            exempt=lead.kind is not Kind.PAGE,
        )
