"""Why did an alert not arrive, and could waiting help?"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from sitewarden.channels import MASK
from sitewarden.wording import cut, one_line

MAX_QUOTED = 200


@dataclass(frozen=True, slots=True)
class Failure:
    reason: str
    """Fit to be logged and shown: it holds none of the channel's secrets."""
    transient: bool
    wait: float | None = None
    """The seconds that the receiver asked for."""


def secrets_in(url: str) -> list[str]:
    """Any part of it may be one, save the scheme, the names of options, and parts too short to be a token."""
    rest = url.partition("://")[2]
    parts = re.split(r"[?&][^=&]*=|[/:@?&,]", rest)
    login = rest.partition("/")[0].rpartition("@")[0]
    found = [part for part in parts if len(part) >= 6] + login.split(":")[-1:]
    return [form for part in found for form in (part, unquote(part))]


def quotable(words: str, secrets: Iterable[str]) -> str:
    """Providers like to repeat the token that they refuse."""
    words = one_line(words)
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        words = re.sub(re.escape(secret), MASK, words, flags=re.IGNORECASE)
    return cut(words, MAX_QUOTED)
