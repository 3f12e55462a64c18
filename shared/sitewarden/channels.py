"""Where can alerts go, and how did each delivery fare?"""

import base64
import binascii
import secrets
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from sitewarden.errors import InvalidInput
from sitewarden.websites import Url
from sitewarden.wire import Input, Model

_SECRET_PREFIX = "whsec_"


def _new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def _check_secret(secret: str) -> str:
    encoded = secret.removeprefix(_SECRET_PREFIX).rstrip("=")
    try:
        size = len(base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True))
    except (binascii.Error, ValueError):
        size = 0
    if not 16 <= size <= 64:
        raise InvalidInput(f"it must be {_SECRET_PREFIX} and then 16 to 64 bytes in base64; leave it out to get one")
    return secret


class ChannelInput(Input):
    kind: Literal["webhook"]
    name: str = Field("", max_length=200)
    url: Url = Field(repr=False)
    secret: Annotated[str, AfterValidator(_check_secret)] = Field(default_factory=_new_secret, repr=False)


class Channel(Model):
    id: int
    customer_id: int
    kind: str
    name: str
    url: str = Field(repr=False)
    secret: str = Field(repr=False, exclude=True)
    created_at: datetime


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
