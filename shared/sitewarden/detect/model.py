"""What goes into the detector, and what comes out?"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sitewarden.errors import SitewardenError
from sitewarden.severity import Severity

MAX_FINDING_TEXT = 20_000


class Unreadable(SitewardenError):
    """A body that is past a stated limit of size or nesting, or is too damaged to compare."""


@dataclass(frozen=True, slots=True)
class Certificate:
    issuer: str
    expires_at: datetime


@dataclass(frozen=True, slots=True)
class Capture:
    """One reply from a server. A redirect that leaves the site is a capture too, with its 3xx status and no body."""

    url: str
    """Where the body came from, after redirects."""
    body: bytes
    headers: tuple[tuple[str, str], ...] = ()
    """As received, with lower-case names."""
    date: datetime | None = None
    """The reply's Date header, else our clock. None only for a saved file of unknown age."""
    status: int = 200
    redirects: tuple[str, ...] = ()
    """The URLs that redirected, starting with the one first requested."""
    certificate: Certificate | None = None
    spelling: str = field(default="", compare=False)
    """For the archive, as the next two are: the status line and the headers' names as they were sent, one a line."""
    hops: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """URLs that redirected, each with the head of its reply."""
    rendered: bool = field(default=False, compare=False)
    """A browser made it of what the server sent."""

    def header(self, name: str) -> str | None:
        return next((value for key, value in self.headers if key == name), None)


@dataclass(frozen=True, slots=True)
class Rules:
    """What the user asked to leave out, to keep, and to be told about."""

    ignore: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    alert_when: tuple[str, ...] = ()
    mute: tuple[str, ...] = ()
    """What differs here is noise. It is still searched for tampering."""
    matters: tuple[str, ...] = ()
    """What differs here alerts, whatever the recognisers, a second fetch or the page's history say."""

    @property
    def claiming(self) -> tuple[str, ...]:
        return (*self.mute, *self.matters)


@dataclass(frozen=True, slots=True)
class Finding:
    """One difference on one page. Findings with the same `signature` on many pages become one change."""

    type: str
    severity: Severity
    region: str
    old: str | None
    new: str | None
    reason: str
    identity: str | None = None
    """Set where `old` and `new` hold more than the difference, such as a clock beside the edited word."""
    matters: bool = False
    """A rule of the user's says so, and nothing may lower it."""

    @property
    def signature(self) -> str:
        return repr((self.type, self.severity.value, self.identity or (self.old, self.new)))


@dataclass(frozen=True, slots=True)
class Outline:
    """What the crawler needs to know of a page. Its URLs are resolved, and the user's rules do not filter them."""

    digest: str
    """The hash of the document."""
    links: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    canonical: str | None = None
    nofollow: bool = False
    signature: str = ""
    """For `likeness`."""
    shell: bool = False
    """It is empty without its scripts."""


class Found(NamedTuple):
    """A script or form target of a page, as the inventory shows it."""

    id: str
    kind: str
    name: str
    address: str | None = None
    integrity: str | None = None
    sha256: str | None = None
    excerpt: str | None = None
    is_glimpsed: bool = False
    """Only the second fetch had it."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """All that is known of a page at one check. On its first check only `fresh` is."""

    fresh: Capture
    rules: Rules = field(default_factory=Rules)
    baseline: Capture | None = None
    last_seen: Capture | None = None
    pending: Capture | None = None
    memory: str = ""
    """The last verdict's `memory`."""
    inventory: frozenset[str] = frozenset()
    """The scripts and form targets that earlier runs saw anywhere on the website."""
    added: bool = False
    """The page has no baseline because the site newly links to it, not because our coverage grew."""
    script: bool = False
    """The body is a watched script and not a page."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a check found, and what the page keeps. Its captures are objects that the detector was given."""

    findings: tuple[Finding, ...]
    baseline: Capture | None
    last_seen: Capture | None
    pending: Capture | None
    memory: str
    """The detector's own notes on the page, such as learned rules: JSON with a version."""
    outline: Outline | None
    """That of `last_seen`; None when it is the one from before."""
    inventory: frozenset[str] = frozenset()
    """The scripts and form targets seen at this check."""
    trouble: str | None = None
    """Why the reply is not the page: an error page, a bot challenge, an empty body."""
    settled: bool = True
    """False if the same bytes could give another verdict next time, so the check must not stop at their hash."""
    unmatched: tuple[str, ...] = ()
    """The `only` rules that select nothing now. On a first check that is no change, but the user should hear of it."""
    stock: tuple[Found, ...] | None = None
    """None when it is the one from before."""


@dataclass(frozen=True, slots=True)
class LearnedRule:
    """A slot of a page that the detector found to be volatile."""

    id: str
    region: str
    slot: str
    reason: str
    evidence: tuple[str, ...]
    learned_at: datetime | None
