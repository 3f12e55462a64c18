"""What does a run say of its pages?"""

from collections import Counter
from collections.abc import Mapping, Sequence

from sitewarden.crawldb.records import COUNTED, Entry, Kind, RunRecord, State
from sitewarden.messages import PageNote
from sitewarden_crawler import traps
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
    notes = [(visit.entry.url, visit.note) for visit in visits if visit.entry.kind is not Kind.PROBE]
    visits = [visit for visit in visits if visit.entry.kind in COUNTED]
    outcomes = Counter(visit.entry.state for visit in visits)
    more = figures(outcomes) | {"pages_discovered": discovered - outcomes[State.DUPLICATE]}
    # Duplicates cost nothing, up to a second budget of their own.
    free = [State.SKIPPED, State.DUPLICATE] if run.pages_duplicate < run.job.max_pages else [State.SKIPPED]
    changes: dict[str, object] = {
        **{name: getattr(run, name) + count for name, count in more.items()},
        "budget_spent": run.budget_spent + sum(visit.costs and visit.entry.state not in free for visit in visits),
        "failures": _noted(run.failures, [(visit.entry.url, visit.failure) for visit in visits]),
        "notes": _noted(run.notes, notes),
    }
    changes["trapped"] = trapped = dict(run.trapped)
    for visit in visits:
        if visit.entry.trap and visit.costs:
            traps.count_page(visit.entry.trap, trapped)
        if visit.is_start and visit.entry.state is not State.PENDING:
            changes["first_check"] = run.first_check or visit.before.baseline is None
            if visit.entry.state is not State.DONE:
                changes["error"] = f"{visit.entry.url} could not be read: {visit.failure or visit.note}"
    return changes


def after_traps(stopped: Sequence[Entry], run: RunRecord) -> RunRecord:
    """Each family is named once, with the first of its URLs that was left out."""
    notes = run.notes
    for entry in stopped:
        reason = f"a crawler trap, {entry.trap}: stopped after {traps.allowance(entry.trap)} pages"
        if all(note.reason != reason for note in notes):
            notes = _noted(notes, [(entry.url, reason)])
    return run.model_copy(update={"notes": notes, "pages_skipped": run.pages_skipped + len(stopped)})


def _noted(notes: tuple[PageNote, ...], more: list[tuple[str, str | None]]) -> tuple[PageNote, ...]:
    new = (PageNote(url=url, reason=reason[:500]) for url, reason in more if reason)
    return tuple(dict.fromkeys((*notes, *new)))[:MAX_NOTES]
