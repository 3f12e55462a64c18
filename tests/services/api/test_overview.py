"""How websites are doing, and what is done to many at once."""

from datetime import timedelta

import pytest

from sitewarden.clock import utc_now
from tests.support.site import html, reply


async def add(api, name, **fields):
    return (await api("POST", "/websites", {"url": "https://harbour.example", "name": name, **fields}))["id"]


async def names(api, path):
    return [website["name"] for website in (await api("GET", path))["items"]]


async def test_health_follows_real_runs_and_filters_both_lists(api, crawling, site):
    site.pages |= {"/": html("Open"), "/partly": html("Open", "/broken"), "/broken": reply(403)}
    for name in ("well", "partly", "down", "new", "resting"):
        await add(api, name, enabled=name != "resting")
    await crawling.check(site.url("/broken"), id=1)
    await crawling.check(site.url(), id=1)
    await crawling.check(site.url("/partly"), id=2, max_depth=1)
    for website_id in (3, 5, 77):
        await crawling.check(site.url("/broken"), id=website_id)
    assert await api("GET", "/overview") == {"websites": 5, "failing": 1, "partial": 1, "paused": 1}
    healths = {"healthy": "well", "partial": "partly", "failing": "down", "unchecked": "new", "paused": "resting"}
    assert {each["health"]: each["name"] for each in (await api("GET", "/overview/websites"))["items"]} == healths
    for health, name in healths.items():
        for path in ("/websites", "/overview/websites"):
            assert await names(api, f"{path}?health={health}") == [name]
    assert "403" in (await api("GET", "/websites/3/overview"))["last_run"]["error"]
    assert [run["website_id"] for run in (await api("GET", "/runs?status=partial"))["items"]] == [2]

    site.pages["/"] = html("Closed for the winter")
    await crawling.check(site.url(), id=1)
    assert await names(api, "/overview/websites?order=changed&limit=3") == ["well", "down", "new"]


async def test_a_summary_has_each_days_changes_and_the_worst_of_them(api):
    await add(api, "shop")
    now = utc_now()
    for severity, days in [("low", 0), ("info", 0), ("high", 13), ("low", 13), ("critical", 14)]:
        await api.found(severity=severity, detected_at=now - timedelta(days=days))
    await api("POST", "/websites/1/crawl")
    (summary,) = (await api("GET", "/overview/websites"))["items"]
    days = [(day["changes"], day["severity"]) for day in summary["activity"]]
    assert days == [(2, "high"), *[(0, None)] * 12, (1, "low")]
    assert (summary["active"], summary["last_change_at"][:19]) == ("queued", now.isoformat()[:19])
    assert sum(day["changes"] for day in (await api("GET", "/websites/1/overview"))["activity"]) == 4


async def test_filtered_lists_and_tags_are_paged_to_their_end(api):
    for name in "cadb":
        await add(api, name, tags=[" Shop ", "shop", name] if name != "d" else [])
    for path, field, expected in [
        ("/websites?tag=SHOP", "name", ["c", "a", "b"]),
        ("/overview/websites?search=shop", "name", ["a", "b", "c"]),
        ("/tags?", "tag", ["a", "b", "c", "Shop"]),
    ]:
        first = await api("GET", f"{path}&limit=2")
        second = await api("GET", f"{path}&limit=2&cursor={first['next']}")
        assert ([item[field] for item in first["items"] + second["items"]], second["next"]) == (expected, None)
        assert (await api("GET", f"{path}&cursor={'9' * 18}"))["items"] == []


@pytest.mark.parametrize("tags", [["a,b"], [" "], ["x" * 51], [str(n) for n in range(21)]])
async def test_a_tag_that_cannot_be_typed_back_is_refused(api, tags):
    assert (await api("POST", "/websites", {"url": "a.example", "tags": tags}, expect=422))["detail"].startswith("tags")


async def test_one_request_changes_many_websites_and_keeps_their_secrets(api):
    ids = [await add(api, name, tags=["Old"], headers={"X-Key": "sesame"}) for name in ("shop a", "shop b", "blog")]
    channel = await api("POST", "/channels", {"kind": "webhook", "url": "https://hooks.example"})
    untouched = await api("GET", f"/websites/{ids[2]}")
    for order in [
        {"action": "tag", "tags": ["new", "OLD"]},
        {"action": "untag", "tags": ["old"]},
        {"action": "schedule", "frequency": "1d"},
        *[{"action": "notify", "channel_id": channel["id"]}] * 2,
        {"action": "pause"},
        {"action": "crawl"},
    ]:
        assert await api("POST", "/websites/bulk", order | {"matching": {"search": "shop"}}) == {"websites": 2}
    *shops, blog = (await api("GET", "/websites"))["items"]
    assert blog == untouched
    for shop in shops:
        assert (shop["tags"], shop["frequency"], len(shop["notify"])) == (["new"], "1d", 1)
        assert (shop["enabled"], shop["next_run_at"], shop["headers"]) == (False, None, {"X-Key": "********"})
    await api("POST", "/websites/bulk", {"action": "resume", "website_ids": ids[:1]})
    await api("POST", "/websites/bulk", {"action": "delete", "matching": {"health": "paused"}, "expected": 1})
    assert await names(api, "/websites") == ["shop a", "blog"]
    assert {run["website_id"]: run["status"] for run in (await api("GET", "/runs"))["items"]} == {
        ids[0]: "queued",
        ids[1]: "cancelled",
    }


async def test_a_bulk_action_that_cannot_be_done_to_all_is_done_to_none(api):
    ids = [await add(api, "few"), await add(api, "full", tags=[str(n) for n in range(20)])]
    before = await api("GET", "/websites")
    for order, status, cause in [
        ({"action": "tag", "tags": ["more"], "website_ids": ids}, 422, "21 tags"),
        ({"action": "notify", "channel_id": 7, "website_ids": ids}, 422, "no channel 7"),
        ({"action": "delete", "website_ids": [*ids, 99]}, 404, "no website 99"),
        ({"action": "delete", "matching": {}, "expected": 1}, 409, "2 websites match"),
        ({"action": "delete"}, 422, "either"),
        ({"action": "schedule", "matching": {}}, 422, "needs frequency"),
    ]:
        assert cause in (await api("POST", "/websites/bulk", order, expect=status))["detail"]
    stranger = (await api("POST", "/customers", {"name": "Another"}))["token"]
    assert await api("POST", "/websites/bulk", {"action": "delete", "matching": {}}, token=stranger) == {"websites": 0}
    assert await api("GET", "/websites") == before
