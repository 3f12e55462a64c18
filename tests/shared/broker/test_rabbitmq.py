"""The traps in RabbitMQ and its driver."""

import asyncio
import urllib.request

import aio_pika
import pytest
from aiormq.exceptions import ChannelPreconditionFailed, PublishError

from sitewarden.broker import Broker
from sitewarden.broker.topology import QUEUES
from sitewarden.broker.transport import Envelope
from sitewarden.messages import JobReady
from tests.support.waiting import running, until


def collecting(transport, got):
    async def keep(message, origin):
        got.append(message.crawl_run_id)

    return running(lambda stop: Broker(transport).consume(JobReady, keep, prefetch=5, stop=stop))


async def test_an_unroutable_publish_raises_even_beside_a_twin_that_arrives(rabbitmq_transport):
    twin = Envelope(b"{}", origin_id="the same id")
    for _ in range(20):
        lost, arrived = await asyncio.gather(
            rabbitmq_transport.send("sitewarden.nowhere", twin),
            rabbitmq_transport.send("sitewarden.jobs", twin),
            return_exceptions=True,
        )
        assert isinstance(lost, PublishError)
        assert arrived is None


@pytest.mark.parametrize("queue", QUEUES.values())
async def test_a_work_queue_is_a_durable_quorum_queue_that_dead_letters_at_least_once(broker_url, queue):
    arguments = {
        "x-queue-type": "quorum",
        "x-delivery-limit": 50,
        "x-overflow": "reject-publish",
        "x-dead-letter-strategy": "at-least-once",
        "x-dead-letter-exchange": "",
        "x-dead-letter-routing-key": f"{queue}.dead",
    }
    async with await aio_pika.connect(broker_url) as connection:
        channel = await connection.channel()
        await channel.declare_queue(queue, durable=True, arguments=arguments)
        with pytest.raises(ChannelPreconditionFailed):
            await channel.declare_queue(queue, durable=True, arguments=arguments | {"x-overflow": "drop-head"})


async def test_headers_of_the_wrong_type_from_an_outside_publisher_do_no_harm(rabbitmq_transport, broker_url):
    headers = {"sitewarden-failures": "many", "sitewarden-wait-ms": -5, "sitewarden-origin-id": 7}
    got = []
    async with await aio_pika.connect(broker_url) as connection, collecting(rabbitmq_transport, got):
        exchange = await (await connection.channel()).get_exchange("sitewarden")
        await exchange.publish(aio_pika.Message(b'{"crawlRunId": "a"}', headers=headers), JobReady.routing_key)
        await until(lambda: got)
    assert got == ["a"]


async def test_a_deleted_queue_is_declared_again(rabbitmq_transport, broker_url):
    broker, got = Broker(rabbitmq_transport), []

    async def accepted():
        return not (await asyncio.gather(broker.publish(JobReady(crawl_run_id="after")), return_exceptions=True))[0]

    async with await aio_pika.connect(broker_url) as connection, collecting(rabbitmq_transport, got):
        await broker.publish(JobReady(crawl_run_id="before"))
        await until(lambda: got)
        await (await connection.channel()).queue_delete("sitewarden.jobs")
        await until(accepted)
        await until(lambda: "after" in got)


async def test_a_killed_broker_loses_nothing_and_its_consumers_come_back(rabbitmq_transport, stack):
    broker, early, late = Broker(rabbitmq_transport), [], []
    async with collecting(rabbitmq_transport, early):
        await broker.publish(JobReady(crawl_run_id="waiting"), delay=4)
        await asyncio.to_thread(stack.stop, "rabbitmq", kill=True)
        try:
            await asyncio.sleep(0.2)
            with pytest.raises(ConnectionError):
                await rabbitmq_transport.ping()
            with pytest.raises(ConnectionError):
                await broker.publish(JobReady(crawl_run_id="refused"))
        finally:
            restart = asyncio.create_task(asyncio.to_thread(stack.start, "rabbitmq"))
        # This one starts while there is no broker.
        async with collecting(rabbitmq_transport, late):
            await restart
            await until(lambda: consumers(stack) == 2)
            await broker.publish(JobReady(crawl_run_id="after"))
            await until(lambda: {*early, *late} == {"waiting", "after"})


def consumers(stack):
    url = f"http://127.0.0.1:{stack.ports['rabbitmq_metrics']}/metrics"
    lines = urllib.request.urlopen(url).read().decode().splitlines()
    return next(
        float(line.split()[1]) for line in lines if line.startswith("rabbitmq_global_consumers") and "091" in line
    )
