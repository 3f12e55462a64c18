from dataclasses import asdict
from datetime import timedelta

from sitewarden.catalog.schema import outages
from sitewarden.clock import utc_now
from sitewarden.deliveries import Delivery, Outage, Parcel
from tests.support.records import URL


async def subscribed(api, **preferences):
    channel = await api("POST", "/channels", {"kind": "webhook", "url": URL})
    return await api("POST", "/websites", {"url": URL, "notify": [{"channel_id": channel["id"], **preferences}]})


async def one_of_each(api):
    website, later = await subscribed(api), utc_now() + timedelta(hours=1)
    ids = {"customer_id": 1, "website_id": website["id"], "channel_id": website["notify"][0]["channel_id"]}
    usual = ids | {"event_id": "event", "crawl_run_id": "run", "created_at": utc_now(), "next_attempt_at": later}
    statuses = ("held", "merged", "pending", "delivered", "failed")
    await api.backend.catalog.deliveries.add(
        [Parcel(Delivery(delivery_id=s, status=s, **usual), b"") for s in statuses]
    )
    return ids


async def test_preferences_are_returned_as_given(api):
    given = {"min_severity": "medium", "types": ["price_changed"], "digest": "daily", "digest_at": "09:30"}
    given |= {"quiet_hours": {"start": "22:00", "end": "07:00"}, "timezone": "Europe/Paris"}
    website = await subscribed(api, **given)
    edited = await api("PATCH", f"/websites/{website['id']}", {"name": "Harbour"})
    assert edited["notify"] == [given | {"channel_id": website["notify"][0]["channel_id"]}]


async def test_deliveries_are_filtered_and_shown_only_to_their_customer(api):
    ids = await one_of_each(api)

    async def listed(query, **options):
        return [item["delivery_id"] for item in (await api("GET", f"/deliveries?{query}", **options))["items"]]

    assert await listed(f"status=failed&channel_id={ids['channel_id']}&website_id={ids['website_id']}") == ["failed"]
    assert await listed("crawl_run_id=run&limit=2") == ["failed", "delivered"]
    await api("GET", "/deliveries?channel_id=99", expect=404)
    other = (await api("POST", "/customers", {"name": "other"}))["token"]
    assert await listed("", token=other) == []
    await api("GET", "/deliveries/failed", token=other, expect=404)
    await api("POST", "/deliveries/failed/retry", token=other, expect=404)


async def test_only_what_is_still_owed_can_be_retried(api):
    ids = await one_of_each(api)
    for name in ("held", "pending", "failed"):
        assert (await api("POST", f"/deliveries/{name}/retry", expect=202))["status"] == "pending"
    for name in ("delivered", "merged"):
        await api("POST", f"/deliveries/{name}/retry", expect=409)
    async with api.backend.catalog.outbox.turn([]) as turn:
        claims = await turn.claim({ids["channel_id"]: 9}, utc_now())
    assert [claim.delivery_id for claim in claims] == ["held", "pending", "failed"]


async def test_a_channel_with_a_new_url_does_not_wait_as_the_old_one_asked(api):
    ids, later = await one_of_each(api), utc_now() + timedelta(hours=5)
    catalog, path = api.backend.catalog, f"/channels/{ids['channel_id']}"
    async with catalog.engine.begin() as connection:
        outage = Outage(ids["channel_id"], 1, utc_now(), later, "HTTP 429")
        await connection.execute(outages.insert().values(asdict(outage)))
    await api("PATCH", path, {"name": "Renamed"})
    assert await catalog.outbox.due_channels(utc_now()) == []
    await api("PATCH", path, {"url": "https://other.example/hook"})
    assert await catalog.outbox.due_channels(utc_now()) == [(ids["channel_id"], False)]
    assert (await api("GET", "/deliveries/held"))["next_attempt_at"] > utc_now().isoformat()
