"""How does a frontier entry look as plain values, in either database?"""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from sitewarden.crawldb.records import Entry, Kind, State

COLUMNS = tuple(field.name for field in fields(Entry))
# What an attempt changes, and what a better way to the same URL changes.
ATTEMPT = ("domain", "state", "paid", "failures", "not_before", "via", "was_read")
SHORTCUT = ("depth", "priority", "sequence", "kind", "trap", "state")

_KINDS = {kind.value: kind for kind in Kind}
_STATES = {state.value: state for state in State}


def flatten(e: Entry) -> tuple[Any, ...]:
    """In the order of COLUMNS. Spelled out, since each page of each run passes here."""
    return (
        *(e.run_id, e.key, e.url, e.domain, e.depth, e.priority, e.sequence, str(e.kind), e.start, e.added, e.trap),
        *(e.rank, str(e.state), e.paid, e.failures, e.not_before, "\n".join(e.via), e.was_read),
    )


def attempt_of(e: Entry) -> tuple[Any, ...]:
    """In the order of ATTEMPT."""
    return e.domain, str(e.state), e.paid, e.failures, e.not_before, "\n".join(e.via), e.was_read


def shortcut_of(e: Entry) -> tuple[Any, ...]:
    """In the order of SHORTCUT."""
    return e.depth, e.priority, e.sequence, str(e.kind), e.trap, str(e.state)


def restore(row: Sequence[Any]) -> Entry:
    run, key, url, domain, depth, priority, sequence, kind, start, added, trap, rank = row[:12]
    state, paid, failures, not_before, via, was_read = row[12:]
    return Entry(
        *(run, key, url, domain, depth, priority, sequence, _KINDS[kind], bool(start), bool(added), trap, rank),
        *(_STATES[state], bool(paid), failures, not_before, tuple(via.splitlines()), bool(was_read)),
    )
