"""What both transports must do."""

import asyncio
import time
from functools import partial

import pytest

from sitewarden.broker import Broker, Poison
from sitewarden.broker.topology import DELIVERY_LIMIT
from sitewarden.broker.transport import Envelope
from sitewarden.messages import JobReady, RunFinished
from tests.support.waiting import running, until

JOBS = "sitewarden.jobs"


@pytest.fixture(params=["embedded", "rabbitmq"])
def transport(request):
    return request.getfixturevalue(f"{request.param}_transport")


@pytest.fixture
def broker(transport):
    return Broker(transport, max_attempts=2)


def job(name):
    return JobReady(crawl_run_id=name)


def consuming(broker, handle, prefetch=1, **options):
    return running(lambda stop: broker.consume(JobReady, handle, prefetch=prefetch, stop=stop, **options))


def into(got):
    async def handle(message, origin):
        got.append(message.crawl_run_id)

    return handle


async def dead_letters(transport, count):
    found = []

    async def keep(envelope):
        found.append(envelope)

    async with running(partial(transport.listen, f"{JOBS}.dead", keep, 1)):
        await until(lambda: len(found) >= count)
    return found


async def test_messages_wait_for_a_consumer_and_arrive_in_order_once(broker):
    for name in "abc":
        await broker.publish(job(name))
    await until(lambda: depth_is(broker, 3))
    got = []
    async with consuming(broker, into(got)):
        await until(lambda: len(got) == 3)
    async with consuming(broker, into(got)):
        await broker.publish(job("d"))
        await until(lambda: "d" in got)
    assert got == ["a", "b", "c", "d"]


async def depth_is(broker, count):
    return (await broker.depths())[JOBS] == count


async def test_an_event_that_nobody_listens_for_is_no_error(broker):
    await broker.publish(RunFinished(status="failed"))
    assert set((await broker.depths()).values()) == {0}


async def test_no_more_than_the_prefetch_is_under_way(broker):
    release, got = asyncio.Event(), []

    async def hold(message, origin):
        got.append(message)
        await release.wait()

    for number in range(10):
        await broker.publish(job(str(number)))
    async with consuming(broker, hold, prefetch=3):
        await until(lambda: depth_is(broker, 7))
        await until(lambda: len(got) == 3)
        await asyncio.sleep(0.2)
        assert len(got) == 3
        release.set()
        await until(lambda: len(got) == 10)


async def test_a_delayed_message_is_not_early_and_holds_up_no_shorter_wait(broker):
    arrived = {}

    async def note(message, origin):
        arrived[message.crawl_run_id] = time.monotonic()

    async with consuming(broker, note):
        start = time.monotonic()
        await broker.publish(job("long"), delay=2.6)
        await broker.publish(job("short"), delay=0.3)
        await broker.publish(job("now"))
        await until(lambda: len(arrived) == 3)
    assert list(arrived)[-1] == "long"
    assert arrived["long"] - start >= 2.59
    assert arrived["short"] - start >= 0.29


async def test_a_failed_message_is_retried_after_others_with_its_origin(broker):
    got = []

    async def fail_first(message, origin):
        got.append((message.crawl_run_id, origin))
        if len(got) == 1:
            raise OSError("the store is down")

    await broker.publish(job("a"), correlation_id="asked-by-billing")
    await broker.publish(job("b"))
    async with consuming(broker, fail_first):
        await until(lambda: len(got) == 3)
    assert [name for name, _ in got] == ["a", "b", "a"]
    assert got[2][1] == got[0][1]
    assert got[2][1].correlation_id == "asked-by-billing"


async def test_a_message_that_keeps_failing_is_dead_lettered_with_a_reason_free_of_passwords(broker, transport):
    async def fail(message, origin):
        raise OSError("cannot reach mysql://user:hunter2@db/x")

    await broker.publish(job("a"))
    async with consuming(broker, fail):
        [letter] = await dead_letters(transport, 1)
    assert (letter.failures, letter.reason) == (2, "OSError: cannot reach mysql://db/x")
    assert JobReady.model_validate_json(letter.body) == job("a")


async def test_poison_is_dead_lettered_at_once_and_the_consumer_goes_on(broker, transport):
    poisons = {
        b"\xff\xfe not json": "Invalid JSON",
        b"[" * 100_000: "recursion limit",
        b"{}": "crawl_run_id: Field required",
        b'{"version": 2, "crawl_run_id": "a"}': "version: Input should be 1",
        b" " * 8_000_001: "the limit is 8000000",
        b'{"crawl_run_id": "hopeless"}': "no retry can help",
    }
    got, told = [], []

    async def handle(message, origin):
        if message.crawl_run_id == "hopeless":
            raise Poison("no retry can help")
        got.append(message.crawl_run_id)

    async def tell(origin, reason):
        told.append(origin.correlation_id)

    for body in poisons:
        await transport.publish(JobReady.routing_key, Envelope(body, correlation_id="asker"))
    await broker.publish(job("fine"))
    async with consuming(broker, handle, on_dead_letter=tell):
        letters = await dead_letters(transport, len(poisons))
        await until(lambda: got == ["fine"])
    assert [letter.body for letter in letters] == list(poisons)
    assert all(poisons[letter.body] in letter.reason and letter.failures == 1 for letter in letters)
    assert told == ["asker"] * len(poisons)


async def test_a_stop_lets_work_under_way_finish_and_takes_no_more(broker):
    started, got = asyncio.Event(), []

    async def slow(message, origin):
        started.set()
        await asyncio.sleep(0.3)
        got.append(message.crawl_run_id)

    await broker.publish(job("a"))
    await broker.publish(job("b"))
    async with consuming(broker, slow):
        await started.wait()
    assert got == ["a"]
    async with consuming(broker, into(got)):
        await until(lambda: len(got) == 2)
    assert got == ["a", "b"]


async def die_holding_a_message(broker):
    """False if there was none to hold."""
    holding = asyncio.Event()

    async def hang(message, origin):
        holding.set()
        await asyncio.Event().wait()

    consumer = asyncio.create_task(broker.consume(JobReady, hang, prefetch=1, stop=asyncio.Event()))
    await asyncio.wait([waiter := asyncio.create_task(holding.wait())], timeout=2)
    for task in (consumer, waiter):
        task.cancel()
    await asyncio.wait([consumer, waiter])
    return holding.is_set()


async def test_a_cancelled_handler_hands_its_message_back_through_many_restarts(broker):
    await broker.publish(job("a"))
    for _ in range(25):
        assert await die_holding_a_message(broker)
    got = []
    async with consuming(broker, into(got)):
        await until(lambda: got)
    assert got == ["a"]


async def test_a_message_that_kills_every_consumer_ends_as_a_dead_letter(broker, transport):
    await broker.publish(job("a"))
    deaths = 0
    while await die_holding_a_message(broker):
        deaths += 1
    assert deaths == DELIVERY_LIMIT + 1
    assert [letter.reason for letter in await dead_letters(transport, 1)] == ["delivery_limit"]
