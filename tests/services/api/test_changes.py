from sitewarden.ids import random_id
from tests.support.records import URL


async def listed(api, query):
    return [change["id"] for change in (await api("GET", f"/changes?{query}"))["items"]]


async def test_a_change_is_acknowledged_once_and_put_back(api):
    path = f"/changes/{(await api.found()).id}"
    fresh = await api("GET", path)
    assert (fresh["new"], {"acknowledged_at", "pool", "customer_id"} & fresh.keys()) == ("shut", set())
    marked = await api("POST", f"{path}/acknowledge")
    assert marked["acknowledged_at"].endswith("Z")
    assert await api("POST", f"{path}/acknowledge") == await api("GET", path) == marked
    assert await api("POST", f"{path}/unacknowledge") == fresh


async def test_many_are_acknowledged_or_none(api):
    one, two, three = [(await api.found(type=kind)).id for kind in ("page_added", "text_changed", "page_added")]
    for stranger in (random_id(), (await api.found(customer_id=2)).id):
        await api("POST", "/changes/acknowledge", {"ids": [one, stranger]}, expect=404)
    assert await listed(api, "acknowledged=true") == []
    await api("POST", "/changes/acknowledge", {"ids": [one, two, two]}, expect=204)
    assert (await listed(api, "acknowledged=true"), await listed(api, "acknowledged=false")) == ([two, one], [three])
    assert await listed(api, "type=page_added") == [three, one]
    assert await listed(api, "type=page_added&acknowledged=true") == [one]
    await api("POST", "/changes/unacknowledge", {"ids": [one, three]}, expect=204)
    assert await listed(api, "acknowledged=true") == [two]


async def test_bad_ids_and_filters_are_refused_by_name(api):
    for ids in ([], ["x"], [random_id()] * 1001, "all"):
        assert (await api("POST", "/changes/acknowledge", {"ids": ids}, expect=422))["detail"].startswith("ids")
    assert (await api("GET", "/changes?acknowledged=perhaps", expect=422))["detail"].startswith("acknowledged")
    await api("GET", "/changes/%00%ff", expect=404)


async def test_screenshots_are_listed_for_the_sides_that_have_one(api):
    await api("POST", "/websites", {"url": URL})
    plain, pictured = await api.snapshot(), await api.snapshot(b"picture")
    for before, after, items in (
        (plain, pictured, [{"url": URL, "before": None, "after": pictured}]),
        (None, plain, []),
        (pictured, pictured, []),
    ):
        change = await api.found(before=before, after=after)
        assert (await api("GET", f"/changes/{change.id}/screenshots"))["items"] == items
    headers = {"Authorization": "Bearer admin-token"}
    reply = await api.client.get(f"/api/v1/snapshots/{pictured}/screenshot", headers=headers)
    assert (reply.content_type, await reply.read()) == ("image/jpeg", b"picture")
    await api("GET", f"/snapshots/{plain}/screenshot", expect=404)
