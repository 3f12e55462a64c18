import pytest

from sitewarden.broker.transport import Envelope
from sitewarden.clock import utc_now
from sitewarden.deliveries import Delivery, Parcel
from tests.support.browser import PHONE, assert_accessible, dashboard, expect
from tests.support.dashboard import HOSTILE, signed_in
from tests.support.records import URL
from tests.support.site import reply

JOBS = "sitewarden.jobs"


@pytest.fixture
async def troubled(api, embedded_transport):
    """A channel with a failed delivery, and two dead letters, all full of markup."""
    await api("POST", "/channels", {"kind": "webhook", "url": f"{URL}T0KEN", "name": HOSTILE})
    await api("POST", "/websites", {"url": URL, "name": HOSTILE})
    ids = {"delivery_id": "d", "customer_id": 1, "website_id": 1, "channel_id": 1, "event_id": "e", "crawl_run_id": "r"}
    failed = Delivery(**ids, status="failed", error=HOSTILE, created_at=utc_now(), next_attempt_at=None)
    await api.backend.catalog.deliveries.add([Parcel(failed, b"")])
    for _ in range(2):
        await embedded_transport.send(f"{JOBS}.dead", Envelope(HOSTILE.encode(), HOSTILE, reason=HOSTILE))


async def test_a_channel_is_added_tried_changed_and_deleted(api, site):
    site.pages = {"/hook": reply(204), "/broken": reply(410)}
    visitor = await (await signed_in(api)).open("/channels?kind=webhook")
    await visitor.press("Add channel", 422, url="ftp://files.example", name="Ours")
    assert "http or https" in visitor.texts(".fault")[0]
    assert visitor.values("#name", "value") == ["Ours"]

    await visitor.press("Add channel", url=site.url("/hook"))
    assert visitor.values("#secret", "value")[0].startswith("whsec_")
    await visitor.press("Send a test")
    assert (visitor.texts(".toast"), len(site.seen)) == (["The test was delivered."], 1)

    await (await visitor.follow("Ours")).press("Save", name="Theirs")
    assert site.url("/hook") not in visitor.html
    assert (await api.backend.catalog.channels.get(1)).url == site.url("/hook")
    await (await visitor.press("Save", url=site.url("/broken"))).press("Send a test")
    assert "410" in visitor.texts(".toast")[0]

    await visitor.press("Yes, delete")
    assert (visitor.at, (await api("GET", "/channels"))["items"]) == ("/channels", [])


async def test_a_failed_delivery_shows_its_error_and_is_sent_again(api, troubled):
    visitor = await (await signed_in(api)).open("/deliveries?status=failed")
    assert HOSTILE in visitor.texts(".fault")[0]
    assert visitor.values('a[href^="/runs/"]', "href") == [], "its run is no longer kept"
    await visitor.press("Send now")
    assert visitor.texts(".empty h2") == ["No delivery matches"]
    assert (await api("GET", "/deliveries/d"))["status"] == "pending"


async def test_sending_what_was_delivered_meanwhile_is_no_error(api, troubled):
    deliveries = api.backend.catalog.deliveries
    failed = await deliveries.get("d")
    sent = Delivery(**dict(failed) | {"delivery_id": "s", "event_id": "s", "status": "delivered"})
    await deliveries.add([Parcel(sent, b"")])
    visitor = await (await signed_in(api)).open("/deliveries")
    form = {"csrf": visitor.values("[name=csrf]", "value")[0], "back": "/deliveries"}
    await visitor.open("/deliveries/s/retry", method="POST", data=form)
    assert "sent meanwhile" in visitor.texts(".toast")[0]


async def test_without_a_mail_server_the_form_starts_with_a_kind_that_works(api):
    visitor = await (await signed_in(api)).open("/channels")
    assert (visitor.values("[name=kind]", "value"), visitor.texts(".warn")) == (["apprise"], [])
    assert "SITEWARDEN_SMTP_URL" in (await visitor.follow("E-mail")).texts(".warn")[0]


async def test_dead_letters_are_read_replayed_and_discarded(api, troubled, embedded_transport):
    visitor = await (await (await signed_in(api)).open("/dead-letters")).follow(JOBS)
    await visitor.follow("</title>")
    assert visitor.texts("pre") == [HOSTILE]
    await (await visitor.press("Replay")).press("Yes, discard all")
    assert visitor.texts(".toast") == ["Discarded 1 message."]
    assert [await embedded_transport.depth(queue) for queue in (JOBS, f"{JOBS}.dead")] == [1, 0]


async def test_the_pages_are_accessible_on_a_phone(api, troubled):
    async with dashboard(api, color_scheme="dark", **PHONE) as page:
        for path in ("/channels", "/channels/1", "/deliveries", f"/dead-letters/{JOBS}"):
            await page.goto(path)
            await expect(page.get_by_text(HOSTILE[:60]).locator("visible=true").first).to_be_visible()
            await assert_accessible(page)
