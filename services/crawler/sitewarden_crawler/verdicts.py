"""What does a page keep of the detector's verdict?"""

import time
from bisect import bisect_right
from itertools import accumulate

from sitewarden.clock import utc_now
from sitewarden.crawldb.records import Reply, Snapshot, Stencil
from sitewarden.detect import Capture, Evidence, Verdict, transport_key
from sitewarden.detect.conditions import is_quietened
from sitewarden.detect.examination import markup_note
from sitewarden.directives import in_headers
from sitewarden.headers import harmless
from sitewarden.ids import derived_id
from sitewarden.runtime.http import USER_AGENT
from sitewarden_crawler import stencils
from sitewarden_crawler.courier import Errand
from sitewarden_crawler.replies import Shelf
from sitewarden_crawler.visit import Visit

MAX_LINK_CHARACTERS = 5_000_000
MAX_SCRIPTS = 200


def circumstances(capture: Capture, rules_key: str) -> str:
    """All that could change the verdict on the same bytes."""
    return derived_id(rules_key, transport_key(capture))


def fitting(urls: tuple[str, ...]) -> tuple[str, ...]:
    """As many as one stored page can hold."""
    return urls[: bisect_right(list(accumulate(map(len, urls))), MAX_LINK_CHARACTERS)]


def apply_verdict(visit: Visit, evidence: Evidence, verdict: Verdict, rules_key: str, errand: Errand) -> None:
    visit.findings += verdict.findings
    visit.inventory, visit.stock = verdict.inventory, verdict.stock
    if verdict.unmatched and visit.is_start:
        visit.note = f"nothing on it matches the rule to watch only {', '.join(map(repr, verdict.unmatched))}"
    shelf = Shelf(visit.before)
    moved = verdict.baseline is not evidence.baseline
    is_edited = visit.alerts or any(map(is_quietened, verdict.findings))
    if not verdict.trouble and (is_edited or (moved and evidence.baseline is None)):
        shown = (verdict.baseline if moved else verdict.last_seen) or evidence.fresh
        take_snapshot(visit, shown, shelf, errand)
    settled = verdict.last_seen if verdict.settled and not verdict.trouble else None
    visit.change_page(
        baseline=verdict.baseline and shelf.put(verdict.baseline),
        last_seen=verdict.last_seen and shelf.put(verdict.last_seen),
        pending=verdict.pending and shelf.put(verdict.pending),
        memory=verdict.memory,
        circumstances=settled and circumstances(settled, rules_key),
        stencil=_stencil(visit, evidence, verdict) if settled is evidence.fresh else None,
    )
    visit.bodies = shelf.bodies
    if outline := verdict.outline:
        links = fitting(outline.links)
        if len(links) < len(outline.links):
            visit.note = f"only the first {len(links):,} of its {len(outline.links):,} links are followed"
        visit.change_page(
            document_digest=outline.digest,
            links=links,
            nofollow=outline.nofollow or "nofollow" in in_headers((verdict.last_seen or evidence.fresh).headers),
            scripts=outline.scripts[:MAX_SCRIPTS],
            canonical=outline.canonical,
            signature=outline.signature,
            shell=outline.shell,
        )


def _stencil(visit: Visit, evidence: Evidence, verdict: Verdict) -> Stencil | None:
    is_same = verdict.outline is not None and verdict.outline.digest == visit.before.document_digest
    is_quiet = verdict.memory == evidence.memory and verdict.findings == (markup_note(),)
    if is_same and is_quiet and evidence.last_seen and not evidence.script:
        return stencils.cut(evidence.last_seen.body, evidence.fresh.body)
    return None


def take_snapshot(visit: Visit, capture: Capture, shelf: Shelf, errand: Errand) -> Reply:
    page, reply, screenshot = visit.before, shelf.put(capture, for_good=True), errand.extras.screenshot
    visit.snapshot = Snapshot(
        id=derived_id("snapshot", page.website_id, page.key, page.version, reply.body_digest),
        website_id=page.website_id,
        page_key=page.key,
        page_version=page.version + 1,
        crawl_run_id=visit.entry.run_id,
        taken_at=utc_now(),
        reply=reply,
        screenshot_id=shelf.keep(screenshot) if screenshot else None,
        follows=page.snapshot_id,
        asked=tuple({"User-Agent": USER_AGENT, **harmless(errand.headers_for(capture.url))}.items()),
    )
    visit.change_page(snapshot_id=visit.snapshot.id, changed_at=time.time() if page.baseline else 0, assets=None)
    return reply
