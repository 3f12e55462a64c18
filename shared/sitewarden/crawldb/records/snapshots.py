"""What is stored of a reply, and of the moments in a page's history?"""

from dataclasses import dataclass
from datetime import datetime

from sitewarden.wire import Model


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
    spelling: str = ""
    hops: tuple[tuple[str, str], ...] = ()
    rendered: bool = False


@dataclass(frozen=True, slots=True)
class Body:
    id: str
    website_id: int
    compressed: bytes
    object: str = ""
    """Its name in the bucket, if that is where its bytes are."""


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
    follows: str | None = None
    """The id of its page's snapshot before it, by which a gap that retention has left can be told."""
    asked: tuple[tuple[str, str], ...] = ()
    """The request's headers, without any that could be a credential."""

    @property
    def replaces(self) -> bool:
        """Its page had a snapshot before."""
        return self.follows is not None
