import pytest

from sitewarden.messages import Opinion
from sitewarden.severity import Severity
from sitewarden_api.dashboard import choices
from tests.support.dashboard import HOSTILE, signed_in
from tests.support.records import URL


@pytest.fixture
async def visitor(api):
    for name in ("Harbour", "Ferry"):
        await api("POST", "/websites", {"url": URL, "name": name})
    return await signed_in(api)


def shown(visitor):
    return [name.removeprefix("change-") for name in visitor.values("article", "id")]


async def test_each_empty_inbox_says_what_to_do_next(api):
    visitor = await signed_in(api)
    assert visitor.at == "/websites"
    await api("POST", "/websites", {"url": URL})
    await api.found(severity="info")
    assert (await visitor.open("/?utm_source=mail")).texts(".empty h2") == ["Nothing has changed yet"]
    change = await api.found()
    assert (await visitor.open("/?severity=high")).texts(".empty h2") == ["Nothing matches these filters"]
    await visitor.follow("Clear the filters")
    assert (await visitor.press("Acknowledge")).texts(".empty h2") == ["You are all caught up"]
    assert shown(await visitor.follow("Look through the history")) == [change.id]


async def test_pages_go_by_severity_or_by_time_and_miss_nothing(api, visitor):
    changes = [await api.found(severity=severity) for severity in [*Severity] * 3]
    newest = [change for change in reversed(changes) if change.severity != "info"]
    for order, wanted in (("newest", newest), ("severity", sorted(newest, key=lambda change: -change.severity.rank))):
        seen = shown(await visitor.open(f"/?limit=4&order={order}"))
        while visitor.texts("[rel=next]"):
            seen += shown(await visitor.follow("Next page"))
        assert seen == [change.id for change in wanted]
    assert visitor.texts(".count") == ["12", "3", "3", "3", "3", "3"]
    await visitor.press("Acknowledge these 4")
    assert visitor.at == "/?limit=4"


async def test_filters_add_up_and_are_kept(api, visitor):
    fields = {"severity": "high", "website_id": 2, "type": "page_added"}
    for other in ({"severity": "critical"}, {"website_id": 1}, {"type": "page_removed"}, {"customer_id": 2}):
        await api.found(**fields | other)
    change = await api.found(**fields)
    await visitor.follow("High")
    await visitor.press("Apply", website_id=2)
    await visitor.press("Apply", type="page_added")
    assert shown(await visitor.follow("Side by side")) == [change.id]
    assert shown(await visitor.press("Acknowledge")) == []
    assert shown(await visitor.press("Apply", show="acknowledged")) == [change.id]
    assert visitor.texts(".split p") == ["open", "shut"]


async def test_a_tag_narrows_the_inbox_and_the_list_of_changes(api, visitor):
    await api("PATCH", "/websites/2", {"tags": ["Boats"]})
    _, change = await api.found(), await api.found(website_id=2)
    await visitor.open("/")
    assert shown(await visitor.press("Apply", tag="Boats")) == [change.id]
    assert shown(await visitor.open("/?tag=Boats&website_id=1")) == []
    assert [each["id"] for each in (await api("GET", "/changes?tag=boats"))["items"]] == [change.id]
    assert (await api("GET", "/changes?tag=none"))["items"] == []


async def test_a_website_beyond_the_menu_is_reached_from_its_change(api, visitor, monkeypatch):
    monkeypatch.setattr(choices, "MAX_CHOICES", 1)
    await api.found(website_id=1)
    assert (await visitor.open("/")).texts("#website_id option") == ["All websites", "Ferry"]
    assert (await visitor.follow("Harbour")).texts("#website_id [selected]") == ["Harbour"]


async def test_a_full_page_is_acknowledged_and_brought_back(api, visitor):
    for _ in range(51):
        await api.found()
    await visitor.open("/?limit=50")
    assert len(shown(await visitor.press("Acknowledge these 50"))) == 1
    assert len(visitor.reply.history[0].headers["Set-Cookie"]) < 4096
    assert (await visitor.press("Undo")).texts(".count")[0] == "51"
    assert (await visitor.open("/")).texts(".toast") == []


async def test_a_changes_page_has_its_words_pages_opinion_and_screenshots(api, visitor):
    urls = [f"{URL}{number}" for number in range(103)]
    change, _ = await api.found_with_screenshots(urls=urls, old="The pier is open.", new="The pier is shut.")
    opinion = Opinion(type="service_closure", severity="high", reason="Boats cannot land.", model="small")
    await api.backend.db.changes.set_opinion(change.id, opinion, Severity.HIGH)
    await visitor.open(f"/changes/{change.id}")
    assert [visitor.texts(part) for part in ("del", "ins", ".badge")] == [["open"], ["shut"], ["High"]]
    assert visitor.texts(".opinion > *") == ["The model’s opinion · small", "High, service closure. Boats cannot land."]
    assert visitor.texts(".rows .address, .rows .quiet")[99:] == [sorted(urls)[99], "and 3 other pages"]
    assert visitor.values(".rows .facts a", "href")[0] == "/websites/1/pages/k"
    await visitor.press("Show", pictured=2)
    assert visitor.values("figure img", "alt")[0] == "harbour.example/10 before the change"
    pictures = [await (await api.client.get(source)).read() for source in visitor.values("figure img", "src")]
    assert pictures == [b"before", b"after"]
    await visitor.press("Acknowledge")
    await visitor.press("Put back")
    assert "acknowledged_at" not in await api("GET", f"/changes/{change.id}")


async def test_two_addresses_are_shown_whole_even_inline(api, visitor):
    await api.found(old=(old := "http://shop.example/charge"), new=(new := "https://collect.example/c"))
    assert (await visitor.open("/")).texts(".diff p") == [old, new]


async def test_hostile_text_stays_text_and_only_web_addresses_are_links(api):
    await api("POST", "/websites", {"url": URL, "name": HOSTILE})
    await api("POST", "/feeds", {"website_id": 1})
    urls = [" javascript:alert(1)", "JavaScript:alert(1)//https://", "data:text/html,x", URL + HOSTILE]
    words = dict.fromkeys(("type", "region", "new", "reason"), HOSTILE)
    change, _ = await api.found_with_screenshots(urls=urls, old=None, **words)
    opinion = Opinion(type=HOSTILE, severity="low", reason=HOSTILE, model=HOSTILE)
    await api.backend.db.changes.set_opinion(change.id, opinion, Severity.LOW)
    visitor = await signed_in(api)
    for path in ("/feeds", "/", "/?view=split", f"/changes/{change.id}"):
        await visitor.open(path)
        assert HOSTILE in visitor.texts("bdi")
        assert (len(visitor.texts("script")), visitor.texts("[onerror], [style]")) == (2, [])
        assert {link for link in visitor.values("a", "href") if link[0] not in "/?#"} <= {URL + HOSTILE}
        assert "default-src 'none'" in visitor.reply.headers["Content-Security-Policy"]
    assert (visitor.texts("ins"), len(visitor.texts(".rows li"))) == ([HOSTILE], 4)


async def test_another_customer_sees_and_changes_nothing(api, visitor):
    change, snapshot_id = await api.found_with_screenshots()
    await api("POST", "/feeds", {})
    other = await signed_in(api, (await api("POST", "/customers", {"name": "Billing"}))["token"])
    assert other.at == "/websites"
    form = {"csrf": other.values("[name=csrf]", "value")[0], "ids": change.id, "website_id": 1}
    assert (await other.open("/feeds")).texts(".rows button") == []
    for path in (
        f"/changes/{change.id}",
        f"/snapshots/{snapshot_id}/screenshot",
        "/?website_id=1",
        "/feeds?website_id=1",
    ):
        await other.open(path, 404)
    for path in ("/acknowledge", "/unacknowledge", "/feeds", "/feeds/1/revoke"):
        await other.open(path, 404, "POST", data=form)


async def test_a_browser_gets_its_errors_as_pages(api, visitor):
    await visitor.press("Sign out", 413, **{f"field{number}": "x" for number in range(2000)})
    for path, status, cause in (("/?severity=dire", 422, "Severity"), ("/changes/1", 404, "change"), ("/x", 404, "/x")):
        assert cause in (await visitor.open(path, status)).texts("main p")[0]


async def test_a_change_outlives_its_website_without_harm(api, visitor):
    change = await api.found(website_id=9, old=None, new=None, urls=())
    assert shown(await visitor.open("/")) == [change.id]
    assert "A deleted website" in (await visitor.follow("Text changed")).texts("title")[0]
