"""The broker on RabbitMQ.

It reconnects in a loop of its own, because aio-pika's robust connection cancels running handlers, does not retry
the first connect, and would not declare the queues again on a server that lost them.
"""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, TypeVar, cast

import aio_pika
import aiormq
import structlog
from aio_pika.abc import AbstractChannel, AbstractConnection, AbstractIncomingMessage

from sitewarden.broker.amqp_codec import make_codec_tolerant
from sitewarden.broker.topology import DELIVERY_LIMIT, EXCHANGE, QUEUES, dead_letters_of
from sitewarden.broker.transport import Envelope, Receiver
from sitewarden.ids import random_id
from sitewarden.runtime.logs import describe
from sitewarden.runtime.loops import pause

T = TypeVar("T")

# A message expires only at the head of its queue, so each length of wait has a queue. Longer waits take several hops.
WAITS_MS = (250, 1_000, 4_000, 16_000, 64_000, 256_000, 1_024_000)
TIMEOUT_SECONDS = 10
RECONNECT_SECONDS = 1

log = structlog.get_logger()


def _wait_name(milliseconds: int) -> str:
    return f"{EXCHANGE}.wait.{milliseconds}ms"


def _quorum(**extra: str | int) -> dict[str, Any]:
    return {
        "x-queue-type": "quorum",
        "x-dead-letter-exchange": "",
        "x-dead-letter-strategy": "at-least-once",
        # Without this, the strategy above silently becomes at-most-once.
        "x-overflow": "reject-publish",
        **{f"x-{name.replace('_', '-')}": value for name, value in extra.items()},
    }


async def _declare(channel: AbstractChannel) -> None:
    exchange = await channel.declare_exchange(EXCHANGE, aio_pika.ExchangeType.TOPIC, durable=True)
    for routing_key, name in QUEUES.items():
        dead = dead_letters_of(name)
        # The default limit would drop a dead letter that was looked at twenty times.
        await channel.declare_queue(dead, durable=True, arguments={"x-queue-type": "quorum", "x-delivery-limit": -1})
        arguments = _quorum(delivery_limit=DELIVERY_LIMIT, dead_letter_routing_key=dead)
        await (await channel.declare_queue(name, durable=True, arguments=arguments)).bind(exchange, routing_key)
    for milliseconds in WAITS_MS:
        # An expired message keeps its routing key, which is the name of the queue that it returns to.
        name = _wait_name(milliseconds)
        entrance = await channel.declare_exchange(name, aio_pika.ExchangeType.FANOUT, durable=True)
        waiting = await channel.declare_queue(name, durable=True, arguments=_quorum(message_ttl=milliseconds))
        await waiting.bind(entrance)


async def _bounded(call: Awaitable[T]) -> T:
    """The driver cancels the calls under way when a channel closes, which must not read as our own cancellation."""
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            return await call
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise ConnectionError("the connection to RabbitMQ closed") from None


class RabbitTransport:
    def __init__(self, url: str) -> None:
        make_codec_tolerant()
        self._url = url
        self._opening = asyncio.Lock()
        self._connection: AbstractConnection | None = None
        self._publisher: AbstractChannel | None = None

    async def _open(self) -> tuple[AbstractConnection, AbstractChannel]:
        async with self._opening:
            if self._connection is None or not self._connection.connected.is_set():
                await self.close()
                self._connection = await aio_pika.connect(self._url)
            if self._publisher is None or self._publisher.is_closed:
                # By default an unroutable publish returns as if it had arrived.
                channel = await self._connection.channel(publisher_confirms=True, on_return_raises=True)
                await _declare(channel)
                self._publisher = channel
            return self._connection, self._publisher

    async def migrate(self) -> None:
        await self.ping()

    async def ping(self) -> None:
        await _bounded(self._open())

    async def close(self) -> None:
        connection, self._connection, self._publisher = self._connection, None, None
        if connection is not None:
            with suppress(Exception):
                await _bounded(connection.close())

    async def publish(self, routing_key: str, envelope: Envelope) -> None:
        await _bounded(self._publish(EXCHANGE, routing_key, envelope, mandatory=routing_key in QUEUES))

    async def send(self, queue: str, envelope: Envelope, delay: float = 0) -> None:
        wanted = round(delay * 1000)
        if wanted <= 0:
            await _bounded(self._publish("", queue, envelope))
        else:
            hop = max((wait for wait in WAITS_MS if wait <= wanted), default=WAITS_MS[0])
            await _bounded(self._publish(_wait_name(hop), queue, envelope, wait_ms=max(0, wanted - hop)))

    async def _publish(
        self, exchange: str, routing_key: str, envelope: Envelope, *, mandatory: bool = True, wait_ms: int = 0
    ) -> None:
        _, channel = await self._open()
        headers = {
            "origin-id": envelope.origin_id,
            "failures": envelope.failures,
            "reason": envelope.reason,
            "replayed": int(envelope.replayed),
            "wait-ms": wait_ms,
        }
        message = aio_pika.Message(
            envelope.body,
            content_type="application/json",
            delivery_mode=aio_pika.DeliveryMode.PERSISTENT,
            correlation_id=envelope.correlation_id,
            # The driver matches returns by this id, so two publishes that shared one could swap outcomes.
            message_id=random_id(),
            headers={f"sitewarden-{name}": value for name, value in headers.items() if value},
        )
        target = await channel.get_exchange(exchange, ensure=False) if exchange else channel.default_exchange
        await target.publish(message, routing_key, mandatory=mandatory)

    async def depth(self, queue: str) -> int:
        _, channel = await _bounded(self._open())
        return (await _bounded(channel.declare_queue(queue, passive=True))).declaration_result.message_count or 0

    async def listen(self, queue: str, receive: Receiver, prefetch: int, stop: asyncio.Event) -> None:
        while not stop.is_set():
            try:
                await self._listen_once(queue, receive, prefetch, stop)
            except Exception as error:
                log.warning("not connected to the broker", queue=queue, error=describe(error))
            await pause(RECONNECT_SECONDS, stop)

    async def _listen_once(self, name: str, receive: Receiver, prefetch: int, stop: asyncio.Event) -> None:
        """Consume on one channel for as long as it lasts. Closing it hands back all that was not acknowledged."""
        connection, _ = await _bounded(self._open())
        channel = await _bounded(connection.channel(publisher_confirms=False))
        try:
            await _bounded(channel.set_qos(prefetch_count=prefetch))
            queue = await _bounded(channel.get_queue(name, ensure=False))
            # When the server cancels a consumer, the only sign is that it leaves this table.
            consumers = cast(aiormq.Channel, await channel.get_underlay_channel()).consumers
            accepting = True
            async with asyncio.TaskGroup() as handlers:

                async def arrive(message: AbstractIncomingMessage) -> None:
                    if accepting and not stop.is_set():
                        handlers.create_task(self._deliver(name, message, receive))

                try:
                    tag = await _bounded(queue.consume(arrive))
                    while not stop.is_set() and not channel.is_closed and tag in consumers:
                        await pause(RECONNECT_SECONDS, stop)
                finally:
                    accepting = False
                with suppress(Exception):
                    await _bounded(queue.cancel(tag))
            if not stop.is_set():
                raise ConnectionError("RabbitMQ closed the channel or deleted the queue")
        except Exception:
            # The queue may be gone, and a new publishing channel declares it again.
            await self._discard(self._publisher)
            raise
        finally:
            await self._discard(channel)

    async def _discard(self, channel: AbstractChannel | None) -> None:
        if channel is not None:
            with suppress(Exception):
                await _bounded(channel.close())

    async def _deliver(self, queue: str, message: AbstractIncomingMessage, receive: Receiver) -> None:
        envelope, wait_ms = _unpack(message)
        try:
            if wait_ms:
                await self.send(queue, envelope, wait_ms / 1000)
            else:
                await receive(envelope)
            await _bounded(message.ack())
        except Exception as error:
            log.warning("message handed back", queue=queue, error=describe(error))
            await asyncio.sleep(RECONNECT_SECONDS)
            with suppress(Exception):
                await _bounded(message.reject(requeue=True))


def _unpack(message: AbstractIncomingMessage) -> tuple[Envelope, int]:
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
