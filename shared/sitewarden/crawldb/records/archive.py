"""What does retention store of its own work?"""

from dataclasses import dataclass, field
from enum import StrEnum

from sitewarden.ids import random_id
from sitewarden.wire import Model


class Subject(StrEnum):
    CHANGE = "change"
    RUN = "run"
    PAGE = "page"
    BODY = "body"
    OBJECT = "object"


@dataclass(frozen=True, slots=True)
class Leftover:
    """Something that may have to be removed. It is noted before the last way to it is, so a crash forgets nothing."""

    website_id: int
    subject: Subject
    name: str
    due: int
    """In microseconds."""
    id: str = field(default_factory=random_id)


class Progress(Model):
    """How far a website has been pruned, so that a pass looks only at what has happened since. In microseconds."""

    limits: str = ""
    """Those under which the rest holds."""
    counted: int = 0
    """Pages that changed before then have had their snapshots counted."""
    aged: int = 0
    """Snapshots that were replaced before then have been looked at."""
    runs: int = 0
    """Runs that were queued before then have been looked at."""
