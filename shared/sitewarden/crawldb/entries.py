"""How does a frontier entry look as plain values, in either database?"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from sitewarden.crawldb.records import Entry, Kind, State

COLUMNS = tuple(field.name for field in fields(Entry))
# What an attempt changes, and what a shorter way to the same URL changes.
ATTEMPT = ("domain", "state", "paid", "failures", "not_before", "via")
SHORTCUT = ("depth", "priority", "sequence", "kind", "trap", "state")


def flatten(entry: Entry) -> dict[str, Any]:
    plain = {"kind": entry.kind.value, "state": entry.state.value, "via": "\n".join(entry.via)}
    return {name: getattr(entry, name) for name in COLUMNS} | plain


def restore(row: Mapping[str, Any]) -> Entry:
    typed: dict[str, Any] = {
        "kind": Kind(row["kind"]),
        "state": State(row["state"]),
        "start": bool(row["start"]),
        "added": bool(row["added"]),
        "paid": bool(row["paid"]),
        "via": tuple(row["via"].splitlines()),
    }
    return Entry(**{name: row[name] for name in COLUMNS} | typed)
