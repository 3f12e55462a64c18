"""Which links and scripts has a page gained and lost?

The page remembers them, and not only the frontier, because the run may end before it has looked behind them.
"""

from sitewarden.crawldb.records import Kind
from sitewarden.page_keys import without_sessions
from sitewarden.severity import Severity
from sitewarden.urls import normalise
from sitewarden_crawler.visit import Visit

MAX_LOST = 1000


def note_link_changes(visit: Visit, *, known: bool, added: bool) -> None:
    """All links of an added page are new to the site. None is on a page that we merely had not seen."""
    before, page = visit.before, visit.page
    old, new = (*before.links, *before.sitemaps), (*page.links, *page.sitemaps)

    def name(url: str) -> str:
        return without_sessions(normalise(url), page.sessions)

    if not known:
        visit.change_page(gained=new if added else ())
    elif old != new or (before.doubtful and not visit.failure):
        are, were = set(map(name, new)), set(map(name, (*old, *before.lost)))
        lost = [url for url in old if name(url) not in are]
        arrived = [url for url in new if name(url) not in were]
        doubtful = _doubtful(visit, arrived, lost)
        owed = set(map(name, (*before.gained, *before.doubtful, *(set(arrived) - set(doubtful)))))
        passing = set(before.doubtful)
        still_lost = [url for url in (*lost, *before.lost) if name(url) not in are and url not in passing]
        visit.change_page(
            gained=tuple(url for url in new if name(url) in owed),
            doubtful=doubtful,
            lost=tuple(still_lost[: max(MAX_LOST, len(lost))]),
        )


def _doubtful(visit: Visit, arrived: list[str], lost: list[str]) -> tuple[str, ...]:
    """Links that replace others with no alert may be a rotating widget, and those with a new query a token."""
    if not lost or visit.entry.kind is Kind.SITEMAP:
        return ()
    queried = {url.partition("?")[0] for url in lost if "?" in url}
    return tuple(url for url in arrived if not visit.alerts or url.partition("?")[0] in queried)


def note_renamed_scripts(visit: Visit) -> None:
    """The detector takes a bundle with a new hash in its name for the same script."""
    old, new = visit.before.scripts, visit.page.scripts
    if old != new:
        announced = " ".join(f.new or "" for f in visit.findings if f.severity.at_least(Severity.HIGH))
        successors = {url for url in new if url not in old and url not in announced} if set(old) - set(new) else set()
        visit.change_page(renamed_scripts=tuple(u for u in new if u in successors or u in visit.before.renamed_scripts))
