"""Which links and scripts has a page gained and lost?

The page remembers them, and not only the frontier, because the run may end before it has looked behind them.
"""

from sitewarden.severity import Severity
from sitewarden.urls import normalise
from sitewarden_crawler.visit import Visit

MAX_LOST = 1000


def note_link_changes(visit: Visit, *, known: bool, added: bool, is_noise: bool = False) -> None:
    """All links of an added page are new to the site. None is on a page that we merely had not seen."""
    before, page = visit.before, visit.page
    old, new = (*before.links, *before.sitemaps), (*page.links, *page.sitemaps)
    if not known:
        visit.change_page(gained=new if added else ())
    elif old != new:
        were, are = set(map(normalise, old)), set(map(normalise, new))
        lost = [url for url in old if normalise(url) not in are]
        # Links that replace others while the detector sees no change are a rotating widget, or carry a token.
        rotating = lost and is_noise
        owed = set(map(normalise, before.gained))
        visit.change_page(
            gained=tuple(u for u in new if normalise(u) in owed or not (rotating or normalise(u) in were)),
            lost=(*lost, *(url for url in before.lost if normalise(url) not in are))[: max(MAX_LOST, len(lost))],
        )


def note_renamed_scripts(visit: Visit) -> None:
    """The detector takes a bundle with a new hash in its name for the same script."""
    old, new = visit.before.scripts, visit.page.scripts
    if old != new:
        announced = " ".join(f.new or "" for f in visit.findings if f.severity.at_least(Severity.HIGH))
        successors = {url for url in new if url not in old and url not in announced} if set(old) - set(new) else set()
        visit.change_page(renamed_scripts=tuple(u for u in new if u in successors or u in visit.before.renamed_scripts))
