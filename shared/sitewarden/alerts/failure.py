"""Why did an alert not arrive, and could waiting help?"""

from dataclasses import dataclass

from sitewarden.backoff import retry_after
from sitewarden.clock import utc_now

_WORTH_RETRYING = (408, 409, 425, 429)


@dataclass(frozen=True, slots=True)
class Failure:
    reason: str
    """Fit to be logged and shown: it holds none of the channel's secrets."""
    transient: bool
    wait: float | None = None
    """The seconds that the receiver asked for."""


def http_failure(status: int, wait: str | None, words: str = "") -> Failure:
    """`wait` is the reply's Retry-After header."""
    if 300 <= status < 400:
        return Failure(f"HTTP {status}: redirects are not followed; give the channel the final URL", False)
    reason = f"HTTP {status}: {words}" if words else f"HTTP {status}"
    return Failure(reason, status >= 500 or status in _WORTH_RETRYING, retry_after(wait, utc_now()))
