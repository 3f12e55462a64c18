"""What is stored? These shapes are the stored format: a new field needs a default, and any other change a migration."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import IntEnum, StrEnum
from typing import NamedTuple, Self

import zstandard
from pydantic import Field

from sitewarden.messages import Change, Run
from sitewarden.websites import CrawlOptions
from sitewarden.wire import Model

FORMAT_VERSION = 1
SERVICES = "services"
"""The pool of runs that crawler services work on. Each `check` has a pool of its own."""
MAX_CHANGE_URLS = 100


class Job(CrawlOptions):
    customer_id: int
    sealed_access: str = ""
    seeds_key: str = ""
    """Stands for the seeds, which a run drops once they are in its frontier."""
    obey_robots: bool = True
    coverage: str = ""
    """Set if the website is adaptive. It stands for the settings that decide which pages are watched, and how."""
    only_due: bool = False
    """It visits the pages whose own time has come, and what is new behind them."""


class Requester(Model):
    correlation_id: str | None = None
    message_id: str | None = None


class Outgoing(Model):
    """An event whose content is settled, so that whoever publishes it, however often, publishes the same."""

    change_ids: tuple[str, ...]
    final: bool


class RunRecord(Run):
    version: int = 0
    pool: str = SERVICES
    job: Job
    requesters: tuple[Requester, ...] = ()
    landing: str | None = None
    """Where the start URL led, once it has been followed."""
    unseeded: bool = False
    """Its frontier may still lack some of the URLs that it starts from."""
    first_check: bool = False
    budget_spent: int = 0
    trapped: dict[str, int] = Field(default_factory=dict)
    """How many pages of each suspect family it has fetched."""
    sessions: tuple[str, ...] = ()
    """Where its pages' links were found to hold session ids."""
    decoys: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    """The signatures of what answered its decoys."""
    outgoing: Outgoing | None = None
    events_sent: int = 0
    touched_at: datetime
    revivals: int = 0
    """How often the sweep has found it idle since it last wrote a batch."""
    closing_until: datetime | None = None
    closed: bool = False
    """It has ended, its changes are published and its requesters have their answers."""

    @property
    def many_seeds(self) -> bool:
        return bool(self.job.seeds_key)

    def public(self) -> Run:
        return Run.model_validate(vars(self))


class Kind(StrEnum):
    PAGE = "page"
    SCRIPT = "script"
    PROBE = "probe"
    """A watched page that lost a link, checked one last time in case it is gone or has moved."""
    SITEMAP = "sitemap"
    DECOY = "decoy"
    """A page that cannot exist, asked for to see what the site says of those."""


COUNTED = (Kind.PAGE, Kind.SCRIPT)
"""The kinds that a run's figures are about."""


class State(StrEnum):
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"
    DUPLICATE = "duplicate"
    SKIPPED = "skipped"


class Standing(IntEnum):
    """The order in which pages get the budget."""

    WATCHED = 0
    ALIKE = 1
    DUPLICATE = 2
    """It costs none of the budget."""
    NEW = 3


class Known(NamedTuple):
    """What the frontier needs to know of a page. Times are Unix seconds, or 0 for never."""

    standing: Standing
    changed_at: float
    due: float


UNKNOWN = Known(Standing.NEW, 0, 0)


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


class Reply(Model):
    """A capture as stored, with its body by reference."""

    body_id: str
    body_digest: str
    size: int
    url: str
    status: int
    headers: tuple[tuple[str, str], ...]
    date: datetime | None
    redirects: tuple[str, ...] = ()
    certificate_issuer: str | None = None
    certificate_expires_at: datetime | None = None


class Tempo(NamedTuple):
    """So many changes in so long a time."""

    changes: float
    seconds: float


class Revisit(Model):
    """A page's place in an adaptive website. Times are Unix seconds."""

    due: float
    seen_at: float
    tempo: Tempo
    depth: int
    rank: float
    coverage: str = ""
    """That of the run which last came to the page."""


class Hole(NamedTuple):
    gap: int
    """The bytes since the hole before."""
    is_comment: bool


class Stencil(Model):
    holes: tuple[Hole, ...]
    digest: str
    """Of all that is around them."""


class Page(Model):
    website_id: int
    key: str
    url: str
    version: int = 0
    baseline: Reply | None = None
    last_seen: Reply | None = None
    pending: Reply | None = None
    snapshot_id: str | None = None
    memory: str = ""
    circumstances: str | None = None
    """The rules and transport facts under which `last_seen` was judged, if its bytes need no judging again."""
    stencil: Stencil | None = None
    """Any body that fits it says the same as `last_seen`."""
    checked_304: str | None = None
    """A 304 whose headers differed from the page's, and which a full fetch showed to mean nothing."""
    document_digest: str | None = None
    links: tuple[str, ...] = ()
    gained: tuple[str, ...] = ()
    """The links that the site added. An unknown page behind one is an added page."""
    doubtful: tuple[str, ...] = ()
    """New links that may only be rotating. One that is still there at the next check is gained."""
    lost: tuple[str, ...] = ()
    """The links that the site took away. A watched page behind one is owed a probe."""
    scripts: tuple[str, ...] = ()
    renamed_scripts: tuple[str, ...] = ()
    """Watched scripts that took the place of others without an alert, so that only their bodies can tell."""
    sitemaps: tuple[str, ...] = ()
    """Those that an index lists, or for a start page those of its site."""
    canonical: str | None = None
    nofollow: bool = False
    shell: bool = False
    """It is empty without its scripts."""
    sessions: tuple[str, ...] = ()
    """Where its links hold session ids."""
    duplicate_of: str | None = None
    signature: str = ""
    resembles: str | None = None
    """The key of the page that first said the same, or nearly."""
    is_copy: bool = False
    """It said the very same."""
    soft_404: bool = False
    changed_at: float = 0
    revisit: Revisit | None = None
    added: bool = False
    """It has no baseline, and counts as added to the site when it gets one."""
    failing_since_run: str | None = None
    unreachable: bool = False
    """Its trouble has been reported."""
    removed: bool = False
    unlinked: bool = False
    """A probe found it still there, and no run has come to it by a link since."""

    @property
    def standing(self) -> Standing:
        if self.baseline is None or self.removed or self.unlinked:
            return Standing.NEW
        if self.duplicate_of or self.soft_404:
            return Standing.DUPLICATE
        return Standing.ALIKE if self.resembles else Standing.WATCHED

    @property
    def due(self) -> float:
        return self.revisit.due if self.revisit else 0

    @property
    def known(self) -> Known:
        return Known(self.standing, self.changed_at, self.due)

    @property
    def body_ids(self) -> set[str]:
        return {reply.body_id for reply in (self.baseline, self.last_seen, self.pending) if reply}

    def pack(self) -> bytes:
        return zstandard.compress(self.model_dump_json().encode(), 1)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls.model_validate_json(zstandard.decompress(packed))


@dataclass(frozen=True, slots=True)
class Body:
    id: str
    website_id: int
    compressed: bytes


class Snapshot(Model):
    """A page as it was when first seen, or after a real change."""

    id: str
    website_id: int
    page_key: str
    page_version: int
    crawl_run_id: str
    taken_at: datetime
    reply: Reply
    screenshot_id: str | None = None
    """A JPEG among the bodies, if the page was rendered."""


class Sighting(Model):
    """One change on one page. Its id derives from the page's version, so a repeat is known in any run."""

    id: str
    website_id: int
    crawl_run_id: str
    change_id: str
    page_key: str
    url: str
    before: str | None
    after: str | None
    """The ids of the snapshots on either side."""


class ChangeRecord(Change):
    website_id: int
    crawl_run_id: str
    customer_id: int
    pool: str
    acknowledged_at: datetime | None = None

    def public(self) -> Change:
        return Change.model_validate(dict(self))


@dataclass(frozen=True, slots=True)
class Position:
    """Where a newest-first listing goes on."""

    microseconds: int
    id: str


NEWEST = Position(2**63 - 1, "")


def microseconds(moment: datetime) -> int:
    """Times are indexed as integers, since MongoDB cuts its own to milliseconds."""
    return round(moment.timestamp() * 1_000_000)
