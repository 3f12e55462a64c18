"""The traps in RabbitMQ and its driver."""

import asyncio
import json
import sys
import urllib.request

import aio_pika
import pytest
from aiormq.exceptions import ChannelPreconditionFailed, PublishError
from pamqp import encode

from sitewarden.broker import Broker
from sitewarden.broker.topology import QUEUES
from sitewarden.broker.transport import Envelope
from sitewarden.crawldb.records import Requester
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


# Written byte by byte, because the driver's own codec cannot send such properties.
ODD_PUBLISHER = r"""
import asyncio, sys, aio_pika
from pamqp import encode
usual = encode.METHODS["shortstr"]
encode.METHODS["shortstr"] = lambda text: b"\x04\xff\xfe\x80\x01" if text == "raw" else usual(text)
table = encode.METHODS["table"]
encode.METHODS["table"] = lambda fields: table(fields).replace(b"odd-key", b"odd\xffkey")
encode.METHODS["timestamp"] = lambda moment: b"\x7f" * 8
async def main():
    async with await aio_pika.connect(sys.argv[1]) as connection:
        exchange = await (await connection.channel()).get_exchange("sitewarden")
        message = aio_pika.Message(b'{"crawlRunId": "a"}', correlation_id="raw", headers={"odd-key": 1}, timestamp=1)
        await exchange.publish(message, "crawl.job")
asyncio.run(main())
"""


async def test_properties_that_are_not_text_break_no_connection_and_the_id_is_kept(rabbitmq_transport, broker_url):
    broker, origins = Broker(rabbitmq_transport), []

    async def echo_once(message, origin):
        origins.append(Requester(correlation_id=origin.correlation_id).model_dump_json())
        if len(origins) == 1:
            await broker.publish(message, correlation_id=origin.correlation_id)

    publisher = await asyncio.create_subprocess_exec(sys.executable, "-c", ODD_PUBLISHER, broker_url)
    assert await publisher.wait() == 0
    async with running(lambda stop: broker.consume(JobReady, echo_once, prefetch=1, stop=stop)):
        await until(lambda: len(origins) == 2)
    assert origins[0] == origins[1]
    assert encode.by_type(json.loads(origins[0])["correlation_id"], "shortstr") == b"\x04\xff\xfe\x80\x01"
