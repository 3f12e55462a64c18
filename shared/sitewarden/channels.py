"""Where can alerts go?"""

import base64
import binascii
import re
import secrets
from datetime import datetime
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from sitewarden.errors import InvalidInput
from sitewarden.mailboxes import parse_address
from sitewarden.urls import MAX_URL_LENGTH, parse_url
from sitewarden.wire import Input, Model

Kind = Literal["webhook", "email", "sms", "apprise"]

MASK = "********"
_SECRET_PREFIX = "whsec_"
_APPRISE_URL = re.compile(r"[A-Za-z0-9]{2,32}://[^\x00-\x1f\x7f]+")


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def _check_secret(secret: str) -> str:
    encoded = secret.removeprefix(_SECRET_PREFIX).rstrip("=")
    try:
        size = len(base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True))
    except (binascii.Error, ValueError):
        size = 0
    if not 16 <= size <= 64:
        raise InvalidInput(f"it must be {_SECRET_PREFIX} and then 16 to 64 bytes in base64, or be left out")
    return secret


class ChannelInput(Input):
    """Whether Apprise can use a URL is for `Senders.check` to say, since loading it takes seconds."""

    kind: Kind
    name: str = Field("", max_length=200)
    url: str | None = Field(None, max_length=MAX_URL_LENGTH, repr=False)
    to: Annotated[str, AfterValidator(parse_address)] | None = Field(None, repr=False)
    secret: Annotated[str, AfterValidator(_check_secret)] | None = Field(None, repr=False)

    @field_validator("url")
    @classmethod
    def _fits_the_kind(cls, url: str | None, info: ValidationInfo) -> str | None:
        """No error quotes the URL, which holds secrets."""
        if url is None or "kind" not in info.data:
            return url
        if MASK in url:
            raise InvalidInput(f"{MASK} stands for a hidden part; give the whole URL")
        if info.data["kind"] == "webhook":
            try:
                return parse_url(url)
            except InvalidInput:
                raise InvalidInput("it must be an http or https URL, without a user name or password") from None
        if not _APPRISE_URL.fullmatch(url := url.strip()):
            raise InvalidInput("it must be one Apprise URL, such as ntfys://host/topic")
        return url

    @model_validator(mode="after")
    def _has_the_fields_of_its_kind(self) -> Self:
        needed, foreign = ("to", ["url"]) if self.kind == "email" else ("url", ["to"])
        if getattr(self, needed) is None:
            raise InvalidInput(f"a channel of the kind {self.kind} needs `{needed}`")
        for name in foreign if self.kind == "webhook" else [*foreign, "secret"]:
            if getattr(self, name) is not None:
                raise InvalidInput(f"a channel of the kind {self.kind} has no `{name}`")
        return self


class Channel(Model):
    """Of `url`, `to` and `secret`, those that its kind lacks are empty."""

    id: int
    customer_id: int
    kind: Kind
    name: str
    url: str = Field("", repr=False, exclude=True)
    to: str = Field("", repr=False)
    secret: str = Field("", repr=False, exclude=True)
    created_at: datetime
    locked: bool = False
    """It was encrypted with another secret key, so where it leads is unknown."""

    @property
    def shown_url(self) -> str:
        """A token may be in any part of an Apprise URL, and anywhere after a webhook's host."""
        if self.kind != "webhook":
            return self.url and f"{self.url.partition('://')[0]}://{MASK}"
        parts = urlsplit(self.url)
        return self.url if parts.path in ("", "/") and not parts.query else f"{parts.scheme}://{parts.netloc}/{MASK}"
