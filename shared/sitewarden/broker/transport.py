"""What must a broker's adapter do?"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from sitewarden.errors import SitewardenError
from sitewarden.runtime.health import Store


@dataclass(frozen=True, slots=True)
class Envelope:
    body: bytes
    correlation_id: str | None = None
    origin_id: str | None = None
    """The publisher's id for the message, which stays the same through retries."""
    failures: int = 0
    reason: str | None = None
    """Why it last failed."""
    replayed: bool = False


@dataclass(frozen=True, slots=True)
class Parked:
    """A message in a dead-letter queue. Its id stays the same for as long as it lies there."""

    id: str
    since: datetime
    envelope: Envelope


class QueueBusy(SitewardenError):
    """Someone else has been at a dead-letter queue for longer than we wait."""


Receiver = Callable[[Envelope], Awaitable[None]]


class Transport(Store, Protocol):
    async def publish(self, routing_key: str, envelope: Envelope) -> None:
        """Give it to whoever listens for that key. It is safe when this returns."""

    async def send(self, queue: str, envelope: Envelope, delay: float = 0) -> None:
        """Put it in one queue. While it waits out the delay it holds up no other message."""

    async def subscribe(self, queue: str, routing_key: str) -> None:
        """Make a queue that gets its own copy of those messages. Call it again every few minutes.

        It is for news that its consumer can do without, and does not grow without bound once that is gone.
        """

    async def listen(self, queue: str, receive: Receiver, prefetch: int, stop: asyncio.Event) -> None:
        """Pass on messages, at most `prefetch` at a time, until `stop` is set and those under way are done.

        A message is removed when `receive` returns. If that raises or is cancelled, the message comes again.
        """

    async def depth(self, queue: str) -> int:
        """The number of messages that wait for a consumer."""

    async def browse(self, queue: str, visit: Callable[[Parked], None]) -> None:
        """Show what lies in a dead-letter queue, in any order, and leave it there."""

    async def release(self, queue: str, parked_id: str | None, to: str | None) -> int:
        """Take one message out of a dead-letter queue, or all that are there now, and return how many.

        Each starts afresh in the queue `to`, marked as replayed, or without one is dropped. A crash loses none, and
        of two callers at once only one gets a message.
        """
