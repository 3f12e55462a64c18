import asyncio
from datetime import timedelta

import pytest

from sitewarden.catalog import holding
from sitewarden.catalog.outbox import CLAIM_TIME
from sitewarden.channels import ChannelInput
from sitewarden.clock import utc_now
from sitewarden.deliveries import Delivery, DeliveryStatus, Outage, Outcome, Parcel
from sitewarden.websites import WebsiteInput
from tests.support.records import URL

NOW = utc_now()


@pytest.fixture
async def ids(catalog):
    channel = await catalog.channels.add(1, ChannelInput(kind="webhook", url=URL))
    watched = WebsiteInput(url=URL, timezone="Asia/Tokyo", notify=[{"channel_id": channel.id}])
    return {"customer_id": 1, "website_id": (await catalog.websites.add(1, watched)).id, "channel_id": channel.id}


def parcel(ids, name, payload=b"{}", **fields):
    usual = {"delivery_id": name, "event_id": name, "crawl_run_id": "run", "created_at": NOW, "next_attempt_at": NOW}
    return Parcel(Delivery(**ids | usual | fields), payload)


async def take(catalog, ids, now=NOW, room=1):
    async with catalog.outbox.turn([ids["channel_id"]]) as turn:
        return await turn.claim({ids["channel_id"]: room}, now)


async def record(catalog, outcome, outage=None):
    async with catalog.outbox.turn([outcome.claim.channel_id]) as turn:
        await turn.record([outcome], lambda *_: outage)


async def test_a_recipient_has_its_websites_time_zone(catalog, ids):
    [[recipient]] = (await catalog.deliveries.recipients([ids["website_id"], 999])).values()
    assert (recipient.kind, recipient.timezone) == ("webhook", "Asia/Tokyo")


async def test_a_delivery_is_added_once_and_claimed_by_one_with_its_bytes(catalog, ids):
    payload = bytes(range(256)) * 4000
    await catalog.deliveries.add([parcel(ids, "a", payload), parcel(ids, "a", b"again")])
    claims = await asyncio.gather(*(take(catalog, ids) for _ in range(5)))
    assert [claim.payload for taken in claims for claim in taken] == [payload]


async def test_a_claim_lapses_unless_renewed_and_what_went_through_stays_delivered(catalog, ids):
    await catalog.deliveries.add([parcel(ids, "a")])
    [first] = await take(catalog, ids)
    await catalog.outbox.renew([first], NOW + CLAIM_TIME / 2)
    assert await take(catalog, ids, NOW + CLAIM_TIME) == []
    [second] = await take(catalog, ids, NOW + 2 * CLAIM_TIME)
    await record(catalog, Outcome(first, DeliveryStatus.DELIVERED, NOW))
    await record(catalog, Outcome(second, DeliveryStatus.FAILED, NOW, error="late"))
    await catalog.deliveries.retry(await catalog.deliveries.get("a"), NOW)
    assert (await catalog.deliveries.get("a")).status == "delivered"


async def test_a_backlog_fails_after_a_day_of_outage_and_only_ended_deliveries_are_pruned(catalog, ids):
    old = NOW - timedelta(hours=25)
    await catalog.deliveries.add([parcel(ids, "probe", next_attempt_at=old), parcel(ids, "old", created_at=old)])
    [probe] = await take(catalog, ids)
    down = Outage(ids["channel_id"], 9, NOW, NOW + timedelta(seconds=30), "HTTP 503")
    await record(catalog, Outcome(probe, DeliveryStatus.PENDING, NOW, next_attempt_at=NOW), down)
    expired = await catalog.deliveries.get("old")
    assert (expired.status, expired.error) == ("failed", "HTTP 503")
    assert (await catalog.deliveries.get("probe")).next_attempt_at == down.rests_until
    assert await catalog.outbox.due_channels(NOW) == []
    assert await catalog.outbox.due_channels(down.rests_until) == [(ids["channel_id"], True)]

    assert await catalog.deliveries.owing_dead_letters(9) == ["old"]
    await catalog.deliveries.mark_dead_lettered(["old"], NOW)
    assert await catalog.deliveries.prune(NOW + timedelta(days=1), 9) == 1
    assert [delivery.delivery_id for _, delivery in await catalog.deliveries.page(1, None, 9)] == ["probe"]


async def test_an_attempt_at_a_channel_that_was_deleted_meanwhile_is_recorded_without_error(catalog, ids):
    await catalog.deliveries.add([parcel(ids, "a")])
    [claim] = await take(catalog, ids)
    await catalog.channels.delete(1, ids["channel_id"])
    outage = Outage(ids["channel_id"], 1, NOW, NOW, "HTTP 503")
    await record(catalog, Outcome(claim, DeliveryStatus.PENDING, NOW), outage)
    assert await catalog.deliveries.get("a") is None


async def test_notifiers_that_race_put_each_part_in_one_digest_of_a_bounded_size(catalog, ids, monkeypatch):
    monkeypatch.setattr(holding, "MAX_EVENT_BYTES", 3)
    await catalog.deliveries.add([parcel(ids, name, name.encode(), status="held", digest=True) for name in "abcde"])
    while due := await catalog.holding.due(NOW, 9):
        await asyncio.gather(*(catalog.holding.release(*due[0], NOW) for _ in range(3)))
    assert [claim.payload for claim in await take(catalog, ids, room=9)] == [b"a\nb\nc", b"d\ne"]
