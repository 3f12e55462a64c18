"""What follows from an attempt at a delivery?"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sitewarden.backoff import backoff
from sitewarden.deliveries import Delivery, DeliveryStatus

RETRY_FOR = timedelta(hours=24)
LONGEST_BACKOFF = 900
LONGEST_RETRY_AFTER = 6 * 3600


@dataclass(frozen=True, slots=True)
class Failure:
    reason: str
    transient: bool
    wait: float | None = None
    """What the receiver asked for."""


def after_attempt(delivery: Delivery, failure: Failure | None, now: datetime, chance: float) -> Delivery:
    counted = {"attempts": delivery.attempts + 1, "error": failure and failure.reason, "next_attempt_at": None}
    if failure is None:
        return delivery.model_copy(update=counted | {"status": DeliveryStatus.DELIVERED, "delivered_at": now})
    if not failure.transient or now - delivery.created_at > RETRY_FOR:
        return delivery.model_copy(update=counted | {"status": DeliveryStatus.FAILED})
    wait = max(backoff(delivery.attempts + 1, chance, LONGEST_BACKOFF), min(failure.wait or 0, LONGEST_RETRY_AFTER))
    return delivery.model_copy(update=counted | {"next_attempt_at": now + timedelta(seconds=wait)})
