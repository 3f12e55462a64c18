"""When are two URLs one page? When one points to the other, and only for as long as their content agrees."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sitewarden.crawldb.records import Kind, Page, RunRecord, Standing, State
from sitewarden.page_keys import page_key
from sitewarden.severity import Severity
from sitewarden.urls import slash_twin
from sitewarden_crawler.visit import Visit


def _named_twins(page: Page) -> list[str]:
    urls = (page.last_seen and page.last_seen.url, page.canonical)
    return [key for url in urls if url and url != page.url and (key := page_key(url, page.sessions)) != page.key]


def twins(visit: Visit, run: RunRecord) -> list[str]:
    """The keys of the pages that this one may be a duplicate of, if that needs looking into."""
    page = visit.page
    if visit.entry.kind is not Kind.PAGE or visit.entry.state is not State.DONE or visit.is_start:
        return []
    named = _named_twins(page)
    if run.landing and page.key == page_key(run.landing):
        named.append(page_key(run.job.url))
    if page is visit.before and not named and not page.duplicate_of:
        return []
    slashed = slash_twin(page.url)
    return [*named, page_key(slashed)] if slashed else named


def _agree(page: Page, twin: Page) -> bool:
    if twin.standing is Standing.NEW or twin.duplicate_of or not (page.last_seen and twin.last_seen):
        return False
    return page.last_seen.body_digest == twin.last_seen.body_digest or page.document_digest == twin.document_digest


def merge(visits: Sequence[Visit], stored: Mapping[str, Page], run: RunRecord) -> None:
    pages = {**stored, **{visit.page.key: visit.page for visit in visits}}
    # A page that names another gives way to it. Otherwise the later URL gives way to the earlier.
    for visit in sorted(visits, key=lambda visit: (not _named_twins(visit.page), -visit.entry.sequence)):
        if not (candidates := twins(visit, run)):
            continue
        original = next((key for key in candidates if key in pages and _agree(visit.page, pages[key])), None)
        visit.change_page(duplicate_of=original)
        pages[visit.page.key] = visit.page
        if original:
            visit.entry = replace(visit.entry, state=State.DUPLICATE)
            if _says_nothing_new(visit, original):
                # Agreement leaves out inline scripts and headers, and the original may not have been tampered with.
                visit.findings = [finding for finding in visit.findings if finding.severity.at_least(Severity.MEDIUM)]


def _says_nothing_new(visit: Visit, original: str) -> bool:
    """A page that had content of its own and turns into a copy has changed, and so has one with only new headers."""
    old, new = visit.before.last_seen, visit.page.last_seen
    if old is None or new is None:
        return True
    return visit.before.duplicate_of == original and old.body_digest != new.body_digest
