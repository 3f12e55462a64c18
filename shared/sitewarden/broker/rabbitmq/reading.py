"""How is a dead-letter queue read, when AMQP cannot look at a message without taking it?

Messages are taken and not acknowledged, so they return when the connection ends, however it ends. Meanwhile nobody else
sees them, so readers take turns.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress

import aio_pika
from aio_pika.abc import AbstractChannel, AbstractIncomingMessage
from aiormq.exceptions import ChannelLockedResource

from sitewarden.broker.rabbitmq.calls import bounded
from sitewarden.broker.transport import QueueBusy

# A consumer can hold at most 65,535.
MAX_LOOKED_AT = 50_000
DRAINED_AT_ONCE = 32
TURN_SECONDS = 20
POLL_SECONDS = 0.05


class Reader:
    def __init__(self, channel: AbstractChannel, queue: str, count: int) -> None:
        self._channel = channel
        self._queue = queue
        self._count = count

    async def look(self, wanted: Callable[[AbstractIncomingMessage], object]) -> list[AbstractIncomingMessage]:
        """Only those that are wanted stay in memory."""
        count = min(self._count, MAX_LOOKED_AT)
        arrivals = self._arrivals(count, count, lambda message: message if wanted(message) else None)
        return [message async for message in arrivals]

    async def drain(self, let_go: Callable[[AbstractIncomingMessage], Coroutine[None, None, None]]) -> int:
        """Those that were there at the start, or one that fails again at once would go round for ever."""
        try:
            async with asyncio.TaskGroup() as group:
                async for message in self._arrivals(self._count, DRAINED_AT_ONCE, lambda message: message):
                    group.create_task(let_go(message))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return self._count

    async def _arrivals(
        self, count: int, prefetch: int, sieve: Callable[[AbstractIncomingMessage], AbstractIncomingMessage | None]
    ) -> AsyncIterator[AbstractIncomingMessage]:
        if not count:
            return
        arrived: asyncio.Queue[AbstractIncomingMessage | None] = asyncio.Queue()

        async def arrive(message: AbstractIncomingMessage) -> None:
            arrived.put_nowait(sieve(message))

        await bounded(self._channel.set_qos(prefetch_count=prefetch))
        queue = await bounded(self._channel.get_queue(self._queue, ensure=False))
        await bounded(queue.consume(arrive))
        for _ in range(count):
            if message := await bounded(arrived.get()):
                yield message


@asynccontextmanager
async def turn_at(url: str, queue: str) -> AsyncIterator[Reader]:
    connection = await bounded(aio_pika.connect(url))
    try:
        deadline = asyncio.get_running_loop().time() + TURN_SECONDS
        channel = await bounded(connection.channel(publisher_confirms=False))
        while (count := await bounded(_turn(channel, queue))) is None:
            if asyncio.get_running_loop().time() > deadline:
                raise QueueBusy(f"someone else has been reading {queue} for {TURN_SECONDS} s; try again")
            await asyncio.sleep(POLL_SECONDS)
            if channel.is_closed:
                channel = await bounded(connection.channel(publisher_confirms=False))
        yield Reader(channel, queue, count)
        # Acknowledgements have no reply. This has, and comes after them.
        await bounded(channel.close())
    finally:
        with suppress(Exception):
            await bounded(connection.close())


async def _turn(channel: AbstractChannel, queue: str) -> int | None:
    """The number of messages, if it is our turn. An exclusive queue is a lock that ends with its connection."""
    try:
        await channel.declare_queue(f"{queue}.lock", exclusive=True)
    except ChannelLockedResource:
        return None
    state = (await channel.declare_queue(queue, passive=True)).declaration_result
    # The last reader's messages are back once it no longer counts as a consumer.
    return None if state.consumer_count else state.message_count or 0
