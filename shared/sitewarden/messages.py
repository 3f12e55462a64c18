"""What do services tell each other, and the world?"""

from datetime import datetime
from enum import StrEnum
from typing import ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from sitewarden.errors import InvalidInput
from sitewarden.severity import Severity
from sitewarden.websites import Depth, Id
from sitewarden.wire import Model

MAX_EVENT_CHANGES = 1000
MAX_EVENT_BYTES = 1_000_000


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    PARTIAL = "partial"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def ended(self) -> bool:
        return self not in (RunStatus.QUEUED, RunStatus.RUNNING)


class PageNote(Model):
    url: str
    reason: str


class RunProgress(Model):
    status: RunStatus
    started_at: datetime | None = None
    finished_at: datetime | None = None
    pages_discovered: int = 0
    pages_processed: int = 0
    pages_failed: int = 0
    pages_skipped: int = 0
    """Beyond the budget, in a crawler trap, or forbidden by robots.txt."""
    pages_duplicate: int = 0
    """Other URLs of pages that were already counted. They are in no other figure."""
    pages_alike: int = 0
    """Those of the processed pages that say the same as another, or nearly."""
    error: str | None = None
    failures: tuple[PageNote, ...] = ()
    notes: tuple[PageNote, ...] = ()


class Run(RunProgress):
    crawl_run_id: str
    website_id: int
    queued_at: datetime


class Opinion(Model):
    """What a language model made of a change. It can raise the change's severity, and never lower it."""

    type: str
    severity: Severity
    reason: str
    model: str


class Change(Model):
    id: str
    detected_at: datetime
    type: str
    severity: Severity
    region: str
    urls: tuple[str, ...]
    url_count: int
    old: str | None
    new: str | None
    reason: str
    website_id: int | None = None
    crawl_run_id: str | None = None
    opinion: Opinion | None = None


class Message(Model):
    routing_key: ClassVar[str]
    version: Literal[1] = 1


class CrawlRequested(Message):
    routing_key = "crawl.requested"
    website_id: Id | None = None
    url: str | None = None
    max_depth: Depth | None = None

    @field_validator("website_id", "max_depth", mode="before")
    @classmethod
    def _not_a_truth_value(cls, value: object) -> object:
        if isinstance(value, bool):
            raise InvalidInput("it must be a number")
        return value

    @model_validator(mode="after")
    def _names_a_website(self) -> Self:
        if self.website_id is None and self.url is None:
            raise InvalidInput("give a websiteId or a url")
        return self


class ChangeDetected(Message):
    routing_key = "change.detected"
    event_id: str = Field(max_length=100)
    customer_id: Id
    website_id: Id
    website_url: str
    crawl_run_id: str = Field(max_length=100)
    final: bool
    sequence: int = Field(0, ge=0)
    """How many events of its run came before it."""
    changes: tuple[Change, ...]


class RunFinished(Message, RunProgress):
    """A request that was refused has no run, and may have no website."""

    routing_key = "run.finished"
    crawl_run_id: str | None = None
    website_id: int | None = None
    queued_at: datetime | None = None


class JobReady(Message):
    """A run can take its next step. Its settings are on the run, where every later slice finds them too."""

    routing_key = "crawl.job"
    crawl_run_id: str


class SliceReady(Message):
    routing_key = "crawl.slice"
    domain: str = Field(max_length=300)
    waited: bool = False
    """It found the domain leased once, and has waited for that lease to run out."""


class RenderReady(SliceReady):
    """A slice for the runs that need a browser, which only crawlers with one take."""

    routing_key = "crawl.render"


class WebsiteDeleted(Message):
    routing_key = "website.deleted"
    website_id: Id


class PagesStored(Message):
    """These pages are new, read differently or are gone. Each indexer gets a copy, and with none it goes nowhere."""

    routing_key = "pages.stored"
    website_id: Id
    keys: tuple[str, ...]


class DeliveryDue(Message):
    """The dead letter of a failed delivery. Replaying it sends the delivery again."""

    routing_key = "delivery.due"
    delivery_id: str = Field(max_length=100)
