"""What is stored of a website's scripts and form targets, and of what people decided about them?"""

from datetime import datetime
from typing import Literal

from sitewarden.wire import Model

ItemKind = Literal["script", "inline_script", "form"]


class Item(Model):
    """As it was last read from a page."""

    id: str
    kind: ItemKind
    name: str
    """What stays of it from one deployment to the next. The detector knows a script or a form by this."""
    address: str | None = None
    integrity: str | None = None
    sha256: str | None = None
    excerpt: str | None = None
    """The hash and the start of an inline script's code."""


class Decision(Model):
    approved: bool
    by: str
    at: datetime
    reason: str
    sha256: str | None = None
    snapshot_id: str | None = None
    """The hash that the script had then, and the snapshot of a watched one."""


class Stocked(Model):
    item: Item
    page_key: str
    page_url: str
    """Where it was last seen."""
    first_seen_at: datetime
    last_seen_at: datetime
    in_use: bool
    decisions: tuple[Decision, ...] = ()
    """The oldest first."""
