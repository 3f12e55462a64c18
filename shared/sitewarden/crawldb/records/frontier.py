"""What is stored of the URLs that a run has yet to visit, and of their domains?"""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from sitewarden.wire import Model


class Kind(StrEnum):
    PAGE = "page"
    SCRIPT = "script"
    PROBE = "probe"
    """A watched page that lost a link, checked one last time in case it is gone or has moved."""
    SITEMAP = "sitemap"
    DECOY = "decoy"
    """A page that cannot exist, asked for to see what the site says of those."""
    ASSET = "asset"
    """A stylesheet, image, font or script that an archive crawl keeps for its pages."""


COUNTED = (Kind.PAGE, Kind.SCRIPT)
"""The kinds that a run's figures are about."""


class State(StrEnum):
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"
    DUPLICATE = "duplicate"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class Entry:
    """One URL in one run's frontier."""

    run_id: str
    key: str
    url: str
    domain: str
    depth: int
    priority: int
    """Lower goes first; `rank` and then `sequence` order equals."""
    sequence: int
    kind: Kind = Kind.PAGE
    start: bool = False
    """It is the website's own URL, or one of its seeds."""
    added: bool = False
    """A known page newly links to it."""
    trap: str = ""
    """The family of URLs without end that it seems to belong to."""
    rank: float = 0
    """What the links to it have passed on so far, of the 1 that a start page has."""
    state: State = State.PENDING
    paid: bool = False
    """The budget has been charged for it, beforehand or at its first attempt."""
    failures: int = 0
    not_before: float = 0
    via: tuple[str, ...] = ()
    """The redirects so far, if they led to another domain, ending with the URL to request there."""
    was_read: bool = False
    """The run has its page. A shorter way to it leads on from there without another request."""

    @property
    def costs(self) -> bool:
        return self.kind is Kind.PAGE and not self.paid

    def attempted(self) -> "Entry":
        """As it is after an attempt that went well."""
        return replace(self, state=State.DONE, paid=True)


class Domain(Model):
    """Who may crawl a registered domain now, and how its token bucket stood. Times are Unix seconds."""

    name: str
    version: int = 0
    holder: str | None = None
    pool: str | None = None
    leased_until: float = 0
    wanted_by: str | None = None
    wanted_until: float = 0
    wake_for: str | None = None
    wake_at: float = 0
    """A delayed slice of that pool arrives then."""
    tokens: float = 0
    counted_at: float = 0
    paused_until: float = 0
    slowdown: float = 1
    usual_seconds: float = 0

    def then(self, **changes: object) -> Self:
        """The next version."""
        return self.model_copy(update={**changes, "version": self.version + 1})
