import asyncio
import json
import threading
from datetime import timedelta

import pytest
import sqlalchemy as sa
from standardwebhooks import Webhook

from sitewarden.broker.transport import Envelope
from sitewarden.catalog.schema import deliveries
from sitewarden.channels import ChannelInput
from sitewarden.clock import utc_now
from sitewarden.messages import DeliveryDue
from sitewarden_notifier import lanes
from tests.support.notifying import Notifying
from tests.support.records import a_run
from tests.support.site import in_turn, redirect, reply
from tests.support.waiting import until

STORES = {"embedded": ("sqlite_catalog", "embedded_transport"), "servers": ("mysql_catalog", "rabbitmq_transport")}
QUICK_ON_BOTH = pytest.mark.parametrize("desk", STORES, indirect=True)


@pytest.fixture(params=["embedded", pytest.param("servers", marks=pytest.mark.slow)])
def desk(request, sqlite_db, site):
    catalog, transport = map(request.getfixturevalue, STORES[request.param])
    return Notifying(catalog, sqlite_db, transport, site)


def severities(seen):
    return [change["severity"] for change in json.loads(seen.body)["changes"]]


def hanging(released):
    async def hang(request):
        await until(released.is_set)
        return await reply(200)(request)

    return hang


def quiet_now():
    start, end = (f"{utc_now() + timedelta(hours=hours):%H:%M}" for hours in (-1, 1))
    return {"start": start, "end": end}


async def make_held_due(desk):
    await desk.execute(deliveries.update().where(deliveries.c.status == "held").values(due_at=utc_now()))


@QUICK_ON_BOTH
async def test_each_channel_gets_the_changes_that_it_wants_signed_with_its_secret(desk):
    await desk.subscribe(everything={}, danger={"min_severity": "high"}, prices={"types": ["price_changed"]})
    event = await desk.publish("high", "low")
    async with desk.notifiers():
        await desk.deliveries(2, status="delivered")
    [everything], [danger] = desk.receiver.requests("/everything"), desk.receiver.requests("/danger")
    verified = Webhook(desk.channels["everything"].secret).verify(everything.body, dict(everything.headers))
    assert verified == event.model_dump(mode="json")
    assert severities(danger) == ["high"]
    assert len(desk.receiver.seen) == len(await desk.deliveries()) == 2
    assert set((await desk.execute(sa.select(deliveries.c.payload))).scalars()) == {b""}


@QUICK_ON_BOTH
async def test_events_that_come_three_times_to_two_notifiers_are_sent_once(desk):
    await desk.subscribe(hook={})
    desk.receiver.delay = 0.05
    async with desk.notifiers(2):
        events = [await desk.publish("low", times=3) for _ in range(20)]
        await desk.deliveries(20, status="delivered")
        await desk.broker.publish(events[0])
        await desk.publish("low")
        await desk.deliveries(21, status="delivered")
    assert len(desk.receiver.seen) == len({seen.headers["webhook-id"] for seen in desk.receiver.seen}) == 21


async def test_retry_after_rests_the_whole_channel_and_the_retry_has_the_same_id(desk):
    desk.receiver.pages["/limited"] = in_turn(reply(429, retry_after="2"), reply(200))
    await desk.subscribe(limited={}, steady={})
    async with desk.notifiers(2):
        await desk.publish("low")
        await desk.deliveries(1, attempts=1, status="pending")
        await desk.publish("low")
        await desk.deliveries(2, status="delivered")
        [untried] = await desk.deliveries(attempts=0)
        await desk.deliveries(4, status="delivered")
    first, *later = desk.receiver.requests("/limited")
    assert "HTTP 429" in untried.error
    assert [seen.at - first.at >= 2 for seen in later] == [True, True]
    assert [seen.body for seen in later if seen.headers["webhook-id"] == first.headers["webhook-id"]] == [first.body]
    assert {delivery.error for delivery in await desk.deliveries()} == {None}


async def test_a_backlog_for_a_channel_that_hangs_holds_up_no_other(desk):
    desk.receiver.pages["/hangs"] = hanging(released := threading.Event())
    await desk.subscribe(hangs={})
    await asyncio.gather(*(desk.publish("low") for _ in range(lanes.AT_ONCE + 50)))
    await desk.subscribe(steady={})
    await desk.publish("low")
    async with desk.notifiers():
        [delivered] = await desk.deliveries(1, status="delivered")
        assert len(desk.receiver.requests("/hangs")) <= lanes.FIRST_WIDTH
        released.set()
    assert delivered.channel_id == desk.channels["steady"].id


async def test_many_channels_that_hang_hold_up_no_other(desk):
    names = [f"hangs{number}" for number in range(49)]
    desk.receiver.pages |= dict.fromkeys((f"/{name}" for name in names), hanging(released := threading.Event()))
    await desk.subscribe(**{name: {} for name in [*names, "steady"]})
    await asyncio.gather(*(desk.publish("low") for _ in range(6)))
    async with desk.notifiers():
        delivered = await desk.deliveries(6, status="delivered")
        released.set()
    assert {delivery.channel_id for delivery in delivered} == {desk.channels["steady"].id}


async def test_a_channel_that_is_down_is_only_probed_and_gets_its_backlog_when_it_is_back(desk):
    desk.receiver.pages["/hook"] = reply(503)
    await desk.subscribe(hook={})
    await asyncio.gather(*(desk.publish("low") for _ in range(50)))
    async with desk.notifiers():
        await until(lambda: len(desk.receiver.seen) >= lanes.FIRST_WIDTH + 2)
    assert len(desk.receiver.seen) < 15
    far = utc_now() + timedelta(hours=1)
    await desk.execute(deliveries.update().where(deliveries.c.attempts > 0).values(due_at=far))
    desk.receiver.pages["/hook"] = reply(200)
    async with desk.notifiers():
        await desk.deliveries(50, status="delivered")


async def test_an_alert_that_the_receiver_chokes_on_does_not_stop_the_others(desk):
    async def picky(request):
        return await reply(500 if request.headers["webhook-id"] == choking else 200)(request)

    async def first(request):
        nonlocal choking
        choking, desk.receiver.pages["/hook"] = request.headers["webhook-id"], picky
        return await picky(request)

    choking, desk.receiver.pages["/hook"] = None, first
    await desk.subscribe(hook={})
    await asyncio.gather(*(desk.publish("low") for _ in range(30)))
    async with desk.notifiers():
        await desk.deliveries(29, status="delivered")
    assert [delivery.delivery_id for delivery in await desk.deliveries(status="pending")] == [choking]


@pytest.mark.parametrize(("answer", "cause"), [(reply(410), "HTTP 410"), (redirect("/elsewhere", 307), "not followed")])
async def test_a_refusal_stops_at_once_and_only_a_replay_of_its_dead_letter_sends_it_again(desk, answer, cause):
    def dead_letters(count):
        async def counted():
            return (await desk.broker.depths())["sitewarden.deliveries.dead"] == count

        return until(counted)

    desk.receiver.pages["/hook"] = in_turn(answer, reply(200))
    await desk.subscribe(hook={})
    event = await desk.publish("low")
    async with desk.notifiers():
        [failed] = await desk.deliveries(1, status="failed")
        await dead_letters(1)
        await desk.broker.publish(event)
        await desk.broker.publish(letter := DeliveryDue(delivery_id=failed.delivery_id))
        await dead_letters(2)
        assert (cause in failed.error, failed.next_attempt_at, desk.receiver.paths) == (True, None, ["/hook"])
        await desk.transport.send("sitewarden.deliveries", Envelope(letter.model_dump_json().encode(), replayed=True))
        await desk.deliveries(1, status="delivered")
    assert [seen.headers["webhook-id"] for seen in desk.receiver.seen] == [failed.delivery_id] * 2


async def test_a_webhook_to_a_private_address_is_refused(desk):
    await desk.subscribe(hook={})
    await desk.publish("low")
    async with desk.notifiers(allow_networks=""):
        [delivery] = await desk.deliveries(1, status="failed")
    assert desk.receiver.seen == []
    assert "not a public address" in delivery.error


async def test_a_digest_gathers_websites_lets_danger_ahead_and_is_the_same_at_its_retry(desk):
    desk.receiver.pages["/hook"] = in_turn(reply(200), reply(503), reply(200))
    daily = {"digest": "daily", "digest_at": quiet_now()["end"]}
    async with desk.notifiers(2):
        for severity in ("low", "medium", "high"):
            await desk.subscribe(hook=daily)
            event = await desk.publish(severity)
            await desk.deliveries(1, event_id=event.event_id)
        await desk.deliveries(1, status="delivered")
        await make_held_due(desk)
        [digest] = await desk.deliveries(1, digest=True, attempts=1)
        await desk.publish("low")
        await desk.deliveries(2, status="delivered")
    danger, failed, retried = desk.receiver.seen
    assert (severities(danger), severities(failed)) == (["high"], ["low", "medium"])
    assert (retried.body, retried.headers["webhook-id"]) == (failed.body, digest.delivery_id)
    assert [each.merged_into for each in await desk.deliveries(status="merged")] == [digest.delivery_id] * 2
    assert len(await desk.deliveries(status="held")) == 1


async def test_only_critical_breaks_quiet_hours_and_no_retry_does(desk):
    await desk.subscribe(hook={"quiet_hours": quiet_now()})
    async with desk.notifiers():
        await desk.publish("high")
        await desk.publish("critical")
        await desk.deliveries(1, status="held")
        await make_held_due(desk)

        async def put_off():
            pending = await desk.deliveries(status="pending", digest=True)
            return [each for each in pending if each.next_attempt_at > utc_now() + timedelta(minutes=50)]

        [waiting] = await until(put_off)
        await desk.deliveries(1, status="delivered")
        assert (waiting.attempts, [severities(seen) for seen in desk.receiver.seen]) == (0, [["critical"]])
        await desk.catalog.deliveries.retry(waiting, utc_now())
        await desk.deliveries(2, status="delivered")


async def test_a_person_gets_the_events_of_a_long_run_as_one_alert_when_it_ends(desk):
    desk.receiver.pages["/chat"] = reply(200)
    chat = ChannelInput(kind="apprise", url=f"json://127.0.0.1:{desk.receiver.port}/chat")
    desk.channels["chat"] = await desk.catalog.channels.add(1, chat)
    await desk.subscribe(chat={}, hook={})
    await desk.db.runs.add(run := a_run(status="running"))
    async with desk.notifiers():
        for sequence in range(3):
            await desk.publish("low", crawl_run_id=run.crawl_run_id, sequence=sequence, final=sequence == 2)
        await desk.deliveries(3, status="delivered")
        assert len(await desk.deliveries(status="held")) == 3
        await desk.db.runs.update(run, lambda run: run.model_copy(update={"closed": True}))
        await desk.deliveries(4, status="delivered")
    [message] = desk.receiver.requests("/chat")
    assert "3 changes" in message.body.decode()


@QUICK_ON_BOTH
async def test_danger_late_in_a_run_waits_long_only_for_a_person_who_has_just_been_told(desk):
    for name in ("told", "untold"):
        desk.channels[name] = await desk.catalog.channels.add(1, ChannelInput(kind="email", to="ana@example.com"))
    await desk.subscribe(told={}, untold={"min_severity": "critical"})
    await desk.db.runs.add(run := a_run(status="running"))
    async with desk.notifiers():
        await desk.publish("high", crawl_run_id=run.crawl_run_id, final=False)
        await desk.deliveries(1)
        await desk.publish("critical", crawl_run_id=run.crawl_run_id, final=False, sequence=40)
        held = await desk.deliveries(2, status="held")
    waits = {each.channel_id: (each.next_attempt_at - each.created_at).seconds for each in held}
    assert waits == {desk.channels["told"].id: 300, desk.channels["untold"].id: 10}


@pytest.mark.slow
@pytest.mark.parametrize("desk", ["servers"], indirect=True)
async def test_what_went_out_while_mysql_was_down_is_not_sent_again_and_the_rest_follows(desk, stack):
    desk.receiver.pages["/hook"] = hanging(released := threading.Event())
    await desk.subscribe(hook={})
    await asyncio.gather(*(desk.publish("low") for _ in range(10)))
    async with desk.notifiers():
        await desk.deliveries(10)
        await until(lambda: len(desk.receiver.seen) == lanes.FIRST_WIDTH)
        try:
            await asyncio.to_thread(stack.stop, "mysql", kill=True)
            released.set()
            await desk.publish("low")
            await asyncio.sleep(17)
        finally:
            await asyncio.to_thread(stack.start, "mysql")
        await desk.deliveries(11, status="delivered")
    assert len(desk.receiver.seen) == 11
