"""When has a page been added, removed or become unreachable, and when is it back?"""

import time

from sitewarden.crawldb.records import Kind
from sitewarden.crawldb.records.pages import Absence
from sitewarden.detect import Finding
from sitewarden.severity import Severity
from sitewarden_crawler.visit import Visit

REGION = "page"
MAX_ABSENCES = 100


def note_answer(visit: Visit) -> None:
    before, url = visit.before, visit.entry.url
    if before.removed:
        visit.findings.append(Finding("page_added", Severity.LOW, REGION, None, url, "The page is there again."))
        visit.change_page(absences=tuple(Absence(since, until or time.time()) for since, until in before.absences))
    elif is_added(visit) and visit.entry.kind is Kind.PAGE:
        visit.findings.append(Finding("page_added", Severity.LOW, REGION, None, url, "The site has a new page."))
    elif before.unreachable:
        visit.findings.append(
            Finding("page_recovered", Severity.LOW, REGION, "unreachable", "reachable", "The page can be read again.")
        )
    if not before.first_seen_at:
        visit.change_page(first_seen_at=time.time())
    # A probed page with an edit that is still pending gets another probe.
    unlinked = visit.entry.kind is Kind.PROBE and visit.page.pending is None
    visit.change_page(added=False, removed=False, unreachable=False, failing_since_run=None, unlinked=unlinked)


def note_new_code(visit: Visit) -> None:
    reason = "A script took the place of another, under a new name and with other code."
    visit.findings.append(Finding("script_changed", Severity.HIGH, "script", None, visit.entry.url, reason))


def is_added(visit: Visit) -> bool:
    return visit.before.baseline is None and (visit.entry.added or visit.before.added)


def note_failure(visit: Visit, reason: str, *, gone: bool = False, confirmed: bool = False) -> None:
    """`gone` is a 404 or 410 that a second request repeated. Other failures count once a second run has met one."""
    before, run_id = visit.before, visit.entry.run_id
    visit.failure = reason
    if before.baseline is None:
        # A broken link that starts to work is a new page; one that was only down is not.
        is_link = visit.entry.kind is Kind.PAGE and not visit.is_start
        visit.change_page(added=is_link and (gone or is_added(visit)))
    elif before.removed:
        return
    elif gone:
        # A duplicate's content either lives on at its other URL, or is reported gone there.
        severity = Severity.INFO if before.duplicate_of else Severity.MEDIUM
        finding = Finding("page_removed", severity, REGION, before.url, None, f"The page is gone: {reason}.")
        visit.findings.append(finding)
        visit.change_page(removed=True, absences=(*before.absences, Absence(time.time(), None))[-MAX_ABSENCES:])
    elif before.failing_since_run in (None, run_id) and not confirmed:
        visit.change_page(failing_since_run=run_id)
    elif visit.entry.kind is Kind.PROBE:
        visit.change_page(unlinked=True)
    elif not before.unreachable:
        explanation = "The page cannot be read, so it is not being watched. Its baseline is kept."
        visit.findings.append(Finding("page_unreachable", Severity.MEDIUM, REGION, None, reason, explanation))
        visit.change_page(unreachable=True, failing_since_run=before.failing_since_run or run_id)
