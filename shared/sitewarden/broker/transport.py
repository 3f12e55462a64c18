"""What must a broker's adapter do?"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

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


Receiver = Callable[[Envelope], Awaitable[None]]


class Transport(Store, Protocol):
    async def publish(self, routing_key: str, envelope: Envelope) -> None:
        """Give it to whoever listens for that key. It is safe when this returns."""

    async def send(self, queue: str, envelope: Envelope, delay: float = 0) -> None:
        """Put it in one queue. While it waits out the delay it holds up no other message."""

    async def listen(self, queue: str, receive: Receiver, prefetch: int, stop: asyncio.Event) -> None:
        """Pass on messages, at most `prefetch` at a time, until `stop` is set and those under way are done.

        A message is removed when `receive` returns. If that raises or is cancelled, the message comes again.
        """

    async def depth(self, queue: str) -> int:
        """The number of messages that wait for a consumer."""
