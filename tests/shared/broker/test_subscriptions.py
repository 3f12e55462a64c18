from functools import partial

import pytest

from sitewarden.broker import Broker
from sitewarden.ids import random_id
from sitewarden.messages import PagesStored
from tests.support.waiting import running, until


@pytest.fixture(params=["embedded", "rabbitmq"])
def transport(request):
    return request.getfixturevalue(f"{request.param}_transport")


async def test_each_subscriber_gets_its_own_copy_of_what_comes_after_it_subscribed(transport):
    broker, got = Broker(transport), {f"sitewarden.index.{random_id()}": [] for _ in range(2)}

    async def keep(queue, message, origin):
        got[queue] += message.keys

    async def consume(queue, stop):
        await broker.consume(PagesStored, partial(keep, queue), prefetch=1, stop=stop, subscription=queue)

    await broker.publish(PagesStored(website_id=1, keys=("to nobody",)))
    for queue in [*got, *got]:
        await broker.subscribe(PagesStored, queue)
    for key in "ab":
        await broker.publish(PagesStored(website_id=1, keys=(key,)))
    async with running(*(partial(consume, queue) for queue in got)):
        await until(lambda: all(len(keys) >= 2 for keys in got.values()))
    assert list(got.values()) == [["a", "b"]] * 2
