"""What has a reader made of a file, and what could it not carry over?"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from sitewarden.configuration.limits import MAX_EXPANDED, MAX_WEBSITES, Allowance
from sitewarden.wording import cut, one_line

MAX_NOTES = 50

Format = Literal["list", "csv", "yaml", "jobs", "changedetection"]


@dataclass(slots=True)
class Draft:
    """One row, job or watch."""

    place: str
    fields: dict[str, Any] = field(default_factory=dict, repr=False)
    """Those of `WebsiteInput`, not yet checked. An item of `notify` may name its `channel`."""
    targets: list[str] = field(default_factory=list, repr=False)
    """Addresses for alerts, which are to become channels."""
    notes: list[str] = field(default_factory=list)
    altered: bool = False
    """It would watch something else than it did, so it must not start until somebody has looked."""
    refusal: str | None = None

    def note(self, text: str) -> None:
        if len(self.notes) <= MAX_NOTES and text not in self.notes:
            self.notes.append(text if len(self.notes) < MAX_NOTES else "and more is not carried over")

    def alter(self, text: str) -> None:
        self.note(text)
        self.altered = True


@dataclass(slots=True)
class Reading:
    format: Format
    drafts: list[Draft]
    warnings: list[str] = field(default_factory=list)
    """About the file as a whole."""
    channels: list[Draft] = field(default_factory=list)
    """Those that our own YAML declares, with the fields of `ChannelInput`."""


def gather(drafts: Iterable[Draft]) -> list[Draft]:
    rows, characters = Allowance(MAX_WEBSITES, "rows"), Allowance(MAX_EXPANDED, "characters of settings")
    gathered = []
    for draft in drafts:
        rows.spend()
        characters.spend(len(repr((draft.fields, draft.targets, draft.notes))))
        gathered.append(draft)
    return gathered


def quoted(text: object) -> str:
    return f"'{cut(one_line(str(text)[:200]), 80)}'"
