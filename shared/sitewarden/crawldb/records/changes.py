"""What is stored of a change, and of each page that it was seen on?"""

from datetime import datetime
from typing import Literal

from sitewarden.messages import Change
from sitewarden.wire import Model

MAX_CHANGE_URLS = 100

Verdict = Literal["noise", "matters"]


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


class Feedback(Model):
    """A person's word that an alert was noise, or that something which was suppressed matters."""

    verdict: Verdict
    at: datetime
    rule: str | None = None
    added: bool = False
    """The rule came with it, and goes if it is taken back."""


class ChangeRecord(Change):
    website_id: int
    crawl_run_id: str
    customer_id: int
    pool: str
    acknowledged_at: datetime | None = None
    feedback: Feedback | None = None

    def public(self) -> Change:
        return Change.model_validate(dict(self))
