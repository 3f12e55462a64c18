"""How did each delivery fare?"""

from datetime import datetime
from enum import StrEnum

from sitewarden.wire import Model


class DeliveryStatus(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


class Delivery(Model):
    """One event on its way to one channel."""

    delivery_id: str
    customer_id: int
    website_id: int
    channel_id: int
    event_id: str
    crawl_run_id: str
    status: DeliveryStatus = DeliveryStatus.PENDING
    attempts: int = 0
    error: str | None = None
    created_at: datetime
    next_attempt_at: datetime | None
    delivered_at: datetime | None = None
