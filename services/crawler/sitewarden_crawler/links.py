"""Where does a run go from its pages?"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sitewarden.crawldb.records import UNKNOWN, Entry, Job, Kind, Known, RunRecord, Standing
from sitewarden.kinds import key_of
from sitewarden.page_keys import page_key
from sitewarden.scope import Bounds
from sitewarden.urls import domain_of
from sitewarden_crawler.priorities import OUTSIDE, priority
from sitewarden_crawler.traps import suspicion
from sitewarden_crawler.visit import Visit

LINKS_AT_ONCE = 2000
"""As many as are worked on without giving the event loop a turn."""
MAX_REMEMBERED_CHARACTERS = 1_000_000
PASSED_ON = 0.85
"""The share of a page's rank that its links divide among them."""
MAX_IMPORTS = 5
"""How many stylesheets may stand between a page and an asset."""

_FAR = OUTSIDE + 2
_OUT_OF_SCOPE = -1


@dataclass(slots=True)
class Lead:
    key: str
    url: str
    depth: int
    kind: Kind = Kind.PAGE
    added: bool = False
    if_watched: bool = False
    """It is followed only to a page that is watched already."""
    source: Visit | None = None
    """Of the page that links to it."""
    rank: float = 0


def is_expanded(visit: Visit, job: Job) -> bool:
    return visit.entry.depth < job.max_depth and not (visit.page.nofollow and job.obey_robots)


class Leads:
    """Gathers the links of one run's batches. Most are on every page, and need to reach the database once."""

    def __init__(self, job: Job, bounds: Bounds) -> None:
        self._job = job
        self._bounds = bounds
        self._depths: defaultdict[str, dict[str, int]] = defaultdict(dict)
        """For each area, the least depth at which each link has been found."""
        self._others: set[tuple[str, Kind, int]] = set()
        self._characters = 0
        self._found: dict[tuple[str, Kind, bool], Lead] = {}

    def of(self, visits: Sequence[Visit]) -> list[Lead]:
        if self._characters > MAX_REMEMBERED_CHARACTERS:
            self._depths.clear()
            self._others.clear()
            self._characters = 0
        # A link that a page of its own has too is not behind a copy.
        for visit in sorted(visits, key=lambda visit: visit.page.resembles is not None):
            self._gather(visit)
        found, self._found = list(self._found.values()), {}
        return found

    def _gather(self, visit: Visit) -> None:
        job, page, entry = self._job, visit.page, visit.entry
        area = self._bounds.area_of(page.last_seen.url if entry.start and page.last_seen else entry.url)
        if entry.kind is Kind.SITEMAP:
            # A listed page is a starting point. An index may not list another, which also bounds their number.
            self._add_others(visit, page.sitemaps if entry.depth == OUTSIDE else (), Kind.SITEMAP, area, OUTSIDE + 1)
            self._add_links(visit, area, 0)
        elif entry.kind is Kind.ASSET:
            if visit.follow and entry.depth < OUTSIDE + MAX_IMPORTS:
                self._add_assets(visit, entry.depth + 1)
        elif page.removed and (job.max_depth or job.sitemap):
            self._add_others(visit, page.links, Kind.PROBE, area)
        elif visit.follow and entry.kind is Kind.PAGE:
            if job.watch_scripts:
                self._add_others(visit, page.scripts, Kind.SCRIPT, None)
            if job.archive:
                self._add_assets(visit, OUTSIDE)
            if job.sitemap and entry.start:
                self._add_others(visit, page.sitemaps, Kind.SITEMAP, area)
            if is_expanded(visit, job):
                self._add_links(visit, area, entry.depth + 1)

    def _add_links(self, visit: Visit, area: str, depth: int) -> None:
        page, depths, bounds, found = visit.page, self._depths[area], self._bounds, self._found
        gained, doubtful = set(page.gained), set(page.links if page.soft_404 else page.doubtful)
        # A sitemap's entry has no rank to pass on, so its pages keep the order of their `lastmod`.
        share = PASSED_ON * visit.entry.rank / (len(page.links) or 1)
        source = visit if visit.entry.kind is Kind.PAGE else None
        for url in [url for url in page.links if depths.get(url, _FAR) >= depth]:
            if url not in depths:
                self._characters += len(url)
                if bounds.area_of(url) != area or not bounds.passes(url):
                    depths[url] = _OUT_OF_SCOPE
                    continue
            key, if_watched = page_key(url, page.sessions), url in doubtful
            depths[url] = depths.get(url, _FAR) if if_watched else depth
            lead = found.get(slot := (key, Kind.PAGE, if_watched))
            if lead is None or depth < lead.depth:
                lead = found[slot] = Lead(key, url, depth, Kind.PAGE, url in gained, if_watched, source)
            lead.rank += share
        self._add_others(visit, page.lost, Kind.PROBE, area)

    def _add_assets(self, visit: Visit, depth: int) -> None:
        wanted = (url for url in visit.page.assets or () if not self._bounds.excludes(url))
        self._add_others(visit, wanted, Kind.ASSET, None, depth)

    def _add_others(
        self, visit: Visit, urls: Iterable[str], kind: Kind, area: str | None, depth: int = OUTSIDE
    ) -> None:
        page, bounds = visit.page, self._bounds
        for url in urls:
            if (url, kind, depth) in self._others or (area is not None and bounds.area_of(url) != area):
                continue
            self._others.add((url, kind, depth))
            self._characters += len(url)
            if kind is not Kind.PROBE:
                added = url in (page.renamed_scripts if kind is Kind.SCRIPT else page.gained)
                lead = Lead(key_of(kind, url), url, depth, kind, added)
            elif bounds.passes(url):
                lead = Lead(page_key(url, page.sessions), url, depth, kind, if_watched=True)
            else:
                continue
            self._found.setdefault((lead.key, kind, lead.if_watched), lead)


def entries(run: RunRecord, leads: Iterable[Lead], pages: Mapping[str, Known]) -> Iterator[Entry]:
    now, only_due = time.time(), run.job.only_due
    for sequence, lead in enumerate(leads, time.time_ns()):
        known, source = pages.get(lead.key, UNKNOWN), lead.source
        is_new = known.standing is Standing.NEW
        if (lead.if_watched and is_new) or (only_due and known.due and lead.kind is Kind.PAGE):
            continue
        trap = suspicion(lead.url, source.entry.url, source.entry.trap, source.page.is_copy) if source else ""
        behind_copy = source is not None and source.page.resembles is not None
        yield Entry(
            run_id=run.crawl_run_id,
            key=lead.key,
            url=lead.url,
            domain=domain_of(lead.url),
            depth=lead.depth,
            priority=priority(lead.kind, lead.depth, known, now, suspect=bool(trap), behind_copy=behind_copy),
            sequence=sequence,
            kind=lead.kind,
            added=lead.added and is_new,
            trap=trap,
            rank=lead.rank,
        )
