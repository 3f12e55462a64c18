"""What is stored of a page between its checks?"""

from enum import IntEnum
from typing import NamedTuple, Self

import zstandard

from sitewarden.crawldb.records.snapshots import Reply
from sitewarden.wire import Model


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


class Absence(NamedTuple):
    """A time for which a page was gone. Times are Unix seconds."""

    since: float
    until: float | None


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
    assets: tuple[str, ...] | None = None
    """The stylesheets, images, fonts and scripts that its snapshot needs. None until an archive crawl has looked."""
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
    listed_at: float = 0
    """When it last changed for a reader. The index follows this."""
    revisit: Revisit | None = None
    added: bool = False
    """It has no baseline, and counts as added to the site when it gets one."""
    failing_since_run: str | None = None
    unreachable: bool = False
    """Its trouble has been reported."""
    removed: bool = False
    first_seen_at: float = 0
    absences: tuple[Absence, ...] = ()
    stock: str = ""
    """The ids of its scripts and form targets in the inventory. One string is quicker to read and to look up."""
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
