import asyncio
import json
from datetime import timedelta

import pytest
from standardwebhooks import Webhook

from sitewarden.broker import Broker
from sitewarden.channels import ChannelInput
from sitewarden.clock import utc_now
from sitewarden.deliveries import Delivery
from sitewarden.ids import random_id
from sitewarden.messages import ChangeDetected
from sitewarden.runtime.guard import Guard
from sitewarden.websites import WebsiteInput
from sitewarden_notifier import Notifier
from sitewarden_notifier.outcome import Failure, after_attempt
from tests.support.records import LOOPBACK, URL, a_change
from tests.support.site import in_turn, redirect, reply
from tests.support.waiting import running, until


class Bench:
    def __init__(self, catalog, transport, receiver):
        self.catalog, self.broker, self.receiver = catalog, Broker(transport), receiver
        self.channels = {}

    async def subscribe(self, **floors):
        for name in floors:
            self.receiver.pages.setdefault(f"/{name}", reply(204))
            channel = ChannelInput(kind="webhook", url=self.receiver.url(f"/{name}"))
            self.channels[name] = await self.catalog.channels.add(1, channel)
        notify = [{"channel_id": self.channels[name].id, "min_severity": floor} for name, floor in floors.items()]
        self.website = await self.catalog.websites.add(1, WebsiteInput(url=URL, notify=notify))

    async def publish(self, *severities, times=1):
        ids = {"event_id": random_id(), "customer_id": 1, "website_id": self.website.id, "crawl_run_id": "run"}
        changes = [a_change(severity=severity, new="fermé ⚓") for severity in severities]
        event = ChangeDetected(**ids, website_url=URL, final=True, changes=changes)
        for _ in range(times):
            await self.broker.publish(event)
        return event

    def notifiers(self, count=1, guard=LOOPBACK):
        return running(*(Notifier(self.catalog, self.broker, guard).run for _ in range(count)))

    async def settled(self, count):
        async def found():
            deliveries = [delivery for _, delivery in await self.catalog.deliveries.page(1, None, None, 999)]
            done = [delivery for delivery in deliveries if delivery.status != "pending"]
            return len(done) >= count and done

        return await until(found)


@pytest.fixture(params=[("sqlite", "embedded"), ("mysql", "rabbitmq")], ids=["embedded", "servers"])
def bench(request, site):
    catalog, transport = request.param
    return Bench(request.getfixturevalue(f"{catalog}_catalog"), request.getfixturevalue(f"{transport}_transport"), site)


async def test_each_channel_gets_the_changes_that_it_wants_signed_with_its_secret(bench):
    await bench.subscribe(everything="low", danger="high", disaster="critical")
    event = await bench.publish("high", "low")
    async with bench.notifiers():
        await bench.settled(2)
    [everything], [danger] = bench.receiver.requests("/everything"), bench.receiver.requests("/danger")
    verified = Webhook(bench.channels["everything"].secret).verify(everything.body, dict(everything.headers))
    assert verified == event.model_dump(mode="json")
    assert [change["severity"] for change in json.loads(danger.body)["changes"]] == ["high"]
    assert len(bench.receiver.seen) == 2


async def test_an_event_that_comes_three_times_to_two_notifiers_is_sent_once(bench):
    await bench.subscribe(hook="low")
    bench.receiver.delay = 0.2
    async with bench.notifiers(2):
        await bench.publish("low", times=3)
        await bench.settled(1)
        await asyncio.sleep(0.5)
    assert bench.receiver.paths == ["/hook"]


async def test_a_failed_delivery_is_retried_alone_under_the_same_id(bench):
    bench.receiver.pages["/flaky"] = in_turn(reply(503, retry_after="2"), reply(200))
    await bench.subscribe(flaky="low", steady="low")
    await bench.publish("low")
    async with bench.notifiers():
        deliveries = await bench.settled(2)
    first, second = bench.receiver.requests("/flaky")
    assert (second.headers["webhook-id"], second.body) == (first.headers["webhook-id"], first.body)
    assert second.at - first.at >= 2
    assert sorted((d.status, d.attempts, d.error) for d in deliveries) == [
        ("delivered", 1, None),
        ("delivered", 2, None),
    ]


async def test_a_channel_that_hangs_holds_up_no_other(bench):
    released = asyncio.Event()

    async def hang(request):
        await until(released.is_set)
        return await reply(200)(request)

    bench.receiver.pages["/hangs"] = hang
    await bench.subscribe(hangs="low", steady="low")
    for _ in range(80):
        await bench.publish("low")
    async with bench.notifiers():
        delivered = await bench.settled(80)
        released.set()
    assert {delivery.channel_id for delivery in delivered} == {bench.channels["steady"].id}


@pytest.mark.parametrize(("answer", "cause"), [(reply(410), "HTTP 410"), (redirect("/elsewhere", 307), "not followed")])
async def test_a_refusal_stops_at_once_and_is_dead_lettered(bench, answer, cause):
    async def dead():
        return (await bench.broker.depths())["sitewarden.deliveries.dead"] == 1

    bench.receiver.pages["/hook"] = answer
    await bench.subscribe(hook="low")
    await bench.publish("low")
    async with bench.notifiers():
        [delivery] = await bench.settled(1)
        await until(dead)
    assert (delivery.status, cause in delivery.error, bench.receiver.paths) == ("failed", True, ["/hook"])


async def test_a_webhook_to_a_private_address_is_refused(bench):
    await bench.subscribe(hook="low")
    await bench.publish("low")
    async with bench.notifiers(guard=Guard([])):
        [delivery] = await bench.settled(1)
    assert (delivery.status, bench.receiver.seen) == ("failed", [])
    assert "not a public address" in delivery.error


def test_retries_start_within_seconds_and_go_on_for_a_day():
    start = utc_now()
    ids = {"delivery_id": "d", "customer_id": 1, "website_id": 1, "channel_id": 1, "event_id": "e", "crawl_run_id": "r"}
    delivery, moments = Delivery(**ids, created_at=start, next_attempt_at=start), []
    while now := delivery.next_attempt_at:
        moments.append(now - start)
        delivery = after_attempt(delivery, Failure("HTTP 503", transient=True), now, 0)
    assert [moment.seconds for moment in moments[:4]] == [0, 1, 3, 7]
    assert timedelta(hours=24) < moments[-1] < timedelta(hours=25)
    assert delivery.status == "failed"
