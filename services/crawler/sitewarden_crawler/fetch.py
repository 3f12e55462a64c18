"""What does one request bring back, within the limits of time and size?"""

import asyncio
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import aiohttp
from yarl import URL

from sitewarden.backoff import http_date
from sitewarden.clock import utc_now
from sitewarden.detect import Capture, Certificate
from sitewarden.runtime.guard import Guard
from sitewarden.runtime.http import ConnectionDropped, diagnose, guarded_session
from sitewarden_crawler.metrics import REQUESTS

if TYPE_CHECKING:
    from aiohttp.connector import Connection

ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
# Enough of an error page to see whether it is a defacement. Reading a redirect's keeps the connection alive.
ERROR_BODY_BYTES = 65_536


class FetchError(Exception):
    """A page could not be had. The text is the reason that the run records."""

    def __init__(
        self, reason: str, *, transient: bool = False, reply: Capture | None = None, wait: float | None = None
    ) -> None:
        super().__init__(reason)
        self.transient = transient
        self.reply = reply
        self.wait = wait

    @property
    def gone(self) -> bool:
        return self.reply is not None and self.reply.status in (404, 410)


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float
    body_bytes: int
    truncate: bool = False
    """Keep the start of a longer body instead of failing."""


class _Response(aiohttp.ClientResponse):
    """Notes the certificate on arrival, since a short reply gives its connection back before we see it."""

    certificate: Certificate | None = None

    async def start(self, connection: "Connection") -> aiohttp.ClientResponse:
        peer = connection.transport.get_extra_info("peercert") if connection.transport else None
        if peer:
            issuer = dict(pair for name in peer["issuer"] for pair in name)
            self.certificate = Certificate(
                issuer.get("organizationName") or issuer.get("commonName", ""),
                datetime.fromtimestamp(ssl.cert_time_to_seconds(peer["notAfter"]), UTC),
            )
        return await super().start(connection)


def crawling_session(guard: Guard) -> aiohttp.ClientSession:
    return guarded_session(guard, _Response)


async def fetch(session: aiohttp.ClientSession, url: str, headers: dict[str, str], limits: Limits) -> Capture:
    """Any status is a capture. Raises FetchError, or ConnectionDropped, which is worth one more try at once."""
    status = 0
    try:
        async with (
            asyncio.timeout(limits.seconds),
            # `encoded` keeps the URL as the site spelled it.
            session.get(URL(url, encoded=True), headers=headers, allow_redirects=False) as response,
        ):
            status = response.status
            wanted = 200 <= status < 300
            body = await _read(response, limits if wanted else Limits(limits.seconds, ERROR_BODY_BYTES, True))
    except TimeoutError:
        what = "the body was still arriving" if status else "no reply"
        raise FetchError(f"timed out: {what} after {limits.seconds:g} s", transient=not status) from None
    except ConnectionDropped:
        raise
    except (aiohttp.ClientError, OSError) as error:
        found = diagnose(error)
        raise FetchError(found.reason, transient=found.transient) from None
    except ValueError:
        raise FetchError("the URL cannot be requested") from None
    finally:
        REQUESTS.labels(f"{status // 100}xx" if status else "error").inc()
    return Capture(
        url=url,
        body=b"" if 300 <= status < 400 else body,
        headers=tuple((name.decode("latin-1").lower(), _text(value)) for name, value in response.raw_headers),
        date=http_date(response.headers.get("Date")) or utc_now(),
        status=status,
        certificate=getattr(response, "certificate", None),
    )


async def _read(response: aiohttp.ClientResponse, limits: Limits) -> bytes:
    """Counts decompressed bytes as they come: `read()` would inflate a small body to any size first."""
    chunks, size = [], 0
    async for chunk in response.content.iter_any():
        chunks.append(chunk)
        size += len(chunk)
        if size > limits.body_bytes:
            response.close()
            if limits.truncate:
                return b"".join(chunks)[: limits.body_bytes]
            raise FetchError(f"the body is too large: over the limit of {limits.body_bytes:,} bytes")
    return b"".join(chunks)


def _text(value: bytes) -> str:
    """Browsers read a Location as UTF-8; Latin-1 loses nothing of the rest."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")
