"""What is a delivery, and how does it fare?"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from sitewarden.preferences import QuietHours
from sitewarden.wire import Model

RETRY_FOR = timedelta(hours=24)
ROUNDS_UNTIL_DOWN = 3


class DeliveryStatus(StrEnum):
    HELD = "held"
    """It waits for a digest, for the end of quiet hours, or for the rest of its run."""
    MERGED = "merged"
    """It was held, and is now part of the delivery that `merged_into` names."""
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


class Delivery(Model):
    """One alert on its way to one channel. It names an event, a run and a website unless it holds several."""

    delivery_id: str
    customer_id: int
    website_id: int | None
    channel_id: int
    event_id: str | None
    crawl_run_id: str | None
    digest: bool = False
    status: DeliveryStatus = DeliveryStatus.PENDING
    merged_into: str | None = None
    attempts: int = 0
    error: str | None = None
    created_at: datetime
    next_attempt_at: datetime | None
    delivered_at: datetime | None = None


class Silence(Model):
    """The quiet hours that bind a delivery, at its retries too."""

    hours: QuietHours
    timezone: str

    def over_at(self, moment: datetime) -> datetime:
        return self.hours.over_at(moment, self.timezone)


@dataclass(frozen=True, slots=True)
class Parcel:
    """A new delivery with its content, which is one event to a line."""

    delivery: Delivery
    payload: bytes
    silence: Silence | None = None


@dataclass(frozen=True, slots=True)
class Claim:
    """A delivery that one notifier has taken for an attempt."""

    row: int
    token: str
    delivery_id: str
    channel_id: int
    crawl_run_id: str | None
    digest: bool
    attempts: int
    retry_until: datetime
    payload: bytes
    silence: Silence | None
    taken_at: datetime


@dataclass(frozen=True, slots=True)
class Outcome:
    claim: Claim
    status: DeliveryStatus
    at: datetime
    attempted: bool = True
    error: str | None = None
    next_attempt_at: datetime | None = None
    asked_to_wait: float = 0


@dataclass(frozen=True, slots=True)
class Outage:
    """A channel whose latest attempts failed in a way that may pass."""

    channel_id: int
    rounds: int
    """Failures in a row. Attempts that were under way together count once."""
    failed_at: datetime
    rests_until: datetime
    error: str

    @property
    def is_down(self) -> bool:
        """Until then, the fault may lie with one alert and not with the channel."""
        return self.rounds >= ROUNDS_UNTIL_DOWN
