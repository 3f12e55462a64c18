"""How does an envelope look as an AMQP message?"""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from hashlib import blake2b

import aio_pika
from aio_pika.abc import AbstractIncomingMessage

from sitewarden.broker.transport import Envelope, Parked
from sitewarden.ids import derived_id, random_id

_EPOCH = datetime.fromtimestamp(0, UTC)


def pack(envelope: Envelope, wait_ms: int) -> aio_pika.Message:
    headers = {
        "origin-id": envelope.origin_id,
        "failures": envelope.failures,
        "reason": envelope.reason,
        "replayed": int(envelope.replayed),
        "sent-at": time.time_ns() // 1000,
        "wait-ms": wait_ms,
    }
    return aio_pika.Message(
        envelope.body,
        content_type="application/json",
        delivery_mode=aio_pika.DeliveryMode.PERSISTENT,
        correlation_id=envelope.correlation_id,
        # The driver matches returns by this id, so two publishes that shared one could swap outcomes.
        message_id=random_id(),
        headers={f"sitewarden-{name}": value for name, value in headers.items() if value},
    )


def unpack(message: AbstractIncomingMessage) -> tuple[Envelope, int]:
    """Anyone may publish, so no header is trusted to have the right type."""

    def text(name: str) -> str | None:
        return value if isinstance(value := message.headers.get(name), str) else None

    def count(name: str) -> int:
        return value if isinstance(value := message.headers.get(name), int) and value > 0 else 0

    envelope = Envelope(
        message.body,
        message.correlation_id,
        text("sitewarden-origin-id") or message.message_id,
        count("sitewarden-failures"),
        "delivery_limit" if text("x-last-death-reason") == "delivery_limit" else text("sitewarden-reason"),
        bool(count("sitewarden-replayed")),
    )
    return envelope, count("sitewarden-wait-ms")


def parked(message: AbstractIncomingMessage) -> Parked:
    """An outside publisher's message may have no id, or another's. Those that are alike in all this count as one."""
    since = _arrival(message)
    parts = (since, message.message_id, message.correlation_id, blake2b(message.body).hexdigest())
    return Parked(derived_id(*parts), since, unpack(message)[0])


def _arrival(message: AbstractIncomingMessage) -> datetime:
    """RabbitMQ notes the second at which it dead-letters a message itself."""
    match message.headers:
        case {"x-death": [{"time": datetime() as moment}, *_]}:
            return max(_EPOCH, moment.replace(tzinfo=UTC))
        case {"sitewarden-sent-at": int(microseconds)} if microseconds > 0:
            with suppress(OverflowError):
                return _EPOCH + timedelta(microseconds=microseconds)
    return _EPOCH
