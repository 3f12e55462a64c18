"""What does a run say of its pages?"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from sitewarden.crawldb.records import COUNTED, Entry, Kind, RunRecord, State
from sitewarden.messages import PageNote
from sitewarden_crawler import traps
from sitewarden_crawler.sessions import MAX_SLOTS
from sitewarden_crawler.visit import Visit

MAX_NOTES = 100


def figures(counts: Mapping[State, int]) -> dict[str, int]:
    """The exact figures, from a count of the frontier."""
    return {
        "pages_discovered": sum(counts.values()) - counts.get(State.DUPLICATE, 0),
        "pages_processed": counts.get(State.DONE, 0),
        "pages_failed": counts.get(State.FAILED, 0),
        "pages_skipped": counts.get(State.SKIPPED, 0),
        "pages_duplicate": counts.get(State.DUPLICATE, 0),
    }


def after_batch(run: RunRecord, visits: Sequence[Visit], discovered: int) -> dict[str, object]:
    """The fields that a batch changes. Its figures show progress, and are counted afresh at the end."""
    told = [visit for visit in visits if visit.entry.kind not in (Kind.PROBE, Kind.DECOY)]
    notes = _noted(run.notes, [(visit.entry.url, visit.note) for visit in told])
    for visit in told:
        for reason in _remarks(visit, run):
            notes = _noted_once(notes, visit.entry.url, reason)
    assets = sum(visit.entry.kind is Kind.ASSET for visit in visits)
    visits = [visit for visit in visits if visit.entry.kind in COUNTED and not visit.is_repeat]
    outcomes = Counter(visit.entry.state for visit in visits)
    more = figures(outcomes) | {"pages_discovered": discovered - outcomes[State.DUPLICATE]}
    # Duplicates cost nothing, up to a second budget of their own.
    free = [State.SKIPPED, State.DUPLICATE] if run.pages_duplicate < run.job.max_pages else [State.SKIPPED]
    changes: dict[str, object] = {
        **{name: getattr(run, name) + count for name, count in more.items()},
        "assets_asked": run.assets_asked + assets,
        "budget_spent": run.budget_spent + sum(visit.costs and visit.entry.state not in free for visit in visits),
        "failures": _noted(run.failures, [(visit.entry.url, visit.failure) for visit in visits]),
        "notes": notes,
        "pages_alike": run.pages_alike + sum(v.entry.state is State.DONE and bool(v.page.resembles) for v in visits),
    }
    changes["trapped"] = trapped = dict(run.trapped)
    for visit in visits:
        if visit.entry.trap and visit.costs:
            traps.count_page(visit.entry.trap, trapped)
        if visit.is_start and visit.entry.url == run.job.url and visit.entry.state is not State.PENDING:
            changes["first_check"] = run.first_check or visit.before.baseline is None
            if visit.follow and visit.page.last_seen:
                changes["landing"] = visit.page.last_seen.url
            if visit.entry.state is not State.DONE and not run.many_seeds:
                changes["error"] = f"{visit.entry.url} could not be read: {visit.failure or visit.note}"
    return changes


def _remarks(visit: Visit, run: RunRecord) -> Iterator[str]:
    """What holds for many pages, and is said of the first."""
    page = visit.page
    if page.shell and not run.job.render and visit.entry.kind is Kind.PAGE:
        yield "it is empty without its scripts; to watch what a browser shows, use --render or set render"
    if page.soft_404:
        yield "a crawler trap, soft 404s: pages that do not exist answer as if they did, and lead to no new ones"
    for slot in page.sessions:
        where = f"segment {slot[1:]} of the path" if slot.startswith("/") else f"the parameter {slot[:-1]}"
        yield f"a crawler trap, session ids in {where}: links that differ only there are one page"


def learned(run: RunRecord, visits: Sequence[Visit], decoys: Sequence[Entry]) -> dict[str, object]:
    """What later batches need to know of the site."""
    sessions = dict.fromkeys((*run.sessions, *(slot for visit in visits for slot in visit.page.sessions)))
    return {
        "sessions": tuple(sessions)[:MAX_SLOTS],
        "decoys": (*run.decoys, *(decoy.key for decoy in decoys)),
        "missing": (*run.missing, *(visit.missing for visit in visits if visit.missing)),
    }


def after_traps(stopped: Sequence[Entry], run: RunRecord) -> RunRecord:
    """Each family is named once, with the first of its URLs that was left out."""
    notes = run.notes
    for entry in stopped:
        reason = f"a crawler trap, {entry.trap}: stopped after {traps.allowance(entry.trap)} pages"
        notes = _noted_once(notes, entry.url, reason)
    return run.model_copy(update={"notes": notes, "pages_skipped": run.pages_skipped + len(stopped)})


def _noted_once(notes: tuple[PageNote, ...], url: str, reason: str) -> tuple[PageNote, ...]:
    return notes if any(note.reason == reason for note in notes) else _noted(notes, [(url, reason)])


def _noted(notes: tuple[PageNote, ...], more: list[tuple[str, str | None]]) -> tuple[PageNote, ...]:
    new = [PageNote(url=url, reason=reason[:500]) for url, reason in more if reason and len(notes) < MAX_NOTES]
    return tuple(dict.fromkeys((*notes, *new)))[:MAX_NOTES] if new else notes
