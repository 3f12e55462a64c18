"""Feedback, rules and silence, on changes that a real crawler found."""

import asyncio
from itertools import count

import pytest
from prometheus_client import REGISTRY

from sitewarden.review import replay
from tests.support.browser import PHONE, assert_accessible, dashboard, expect
from tests.support.dashboard import HOSTILE, signed_in
from tests.support.site import html, reply

QUOTES = [
    "Rope is a friend",
    "Calm seas teach nothing",
    "Mind your fenders",
    "Fog hides the charts",
    "Tides never wait",
]


def motto(text, *links, beside="Open daily"):
    return html(f"<q class=motto>{text}</q></p><p>{beside}", *links)


class Watch:
    def __init__(self, api, crawling, site):
        self.api, self.crawling, self.site = api, crawling, site

    async def add(self, **settings):
        await self.api("POST", "/websites", {"url": self.site.url(), "retries": 0} | settings)

    async def check(self, home=None, **pages):
        self.site.pages |= {f"/{name}": page for name, page in pages.items()} | ({"/": home} if home else {})
        if not self.crawling._crawlers:
            await self.crawling.add_crawler()
        website = (await self.api.backend.catalog.websites.get(1)).model_copy(update={"rate": 1000})
        return await self.crawling.result(await self.crawling.admission.admit_request(website))

    async def proposals(self, change):
        return await self.api("GET", f"/changes/{change.id}/proposals")

    async def apply(self, change):
        proposals = await self.proposals(change)
        body = {"verdict": proposals["verdict"], "rule": proposals["items"][0]["rule"]}
        await self.api("POST", f"/changes/{change.id}/feedback", body)
        return body["rule"]

    async def preview(self, rule, into="mute"):
        return await self.api("GET", "/websites/1/rules/preview", params={"into": into, "rule": rule})

    async def silence(self, path=None):
        return await self.api("GET", "/websites/1/silence", params={"url": self.site.url(path)} if path else {})

    async def causes(self, path=None):
        return {reason["cause"]: reason["text"] for reason in (await self.silence(path))["reasons"]}


@pytest.fixture
def watch(api, crawling, site):
    return Watch(api, crawling, site)


def metric(name, **labels):
    return REGISTRY.get_sample_value(f"sitewarden_{name}_total", {"type": "text_changed"} | labels) or 0


async def test_noise_is_proposed_previewed_muted_counted_once_and_undone(api, watch, site):
    def metrics():
        given = [metric(name, verdict="noise") for name in ("feedback", "feedback_withdrawn")]
        return [*given, metric("changes_recorded", outcome="alerted")]

    before = metrics()
    await watch.add(max_depth=1)
    await watch.check(motto(QUOTES[0], "/other"), other=motto("Anchors aweigh"))
    [earlier] = (await watch.check(motto(QUOTES[1], "/other"))).alerts
    await watch.check(motto(QUOTES[1], "/other", beside="Open weekly"))
    [elsewhere] = (await watch.check(other=motto("Land ho"))).alerts
    [change] = (await watch.check(motto(QUOTES[2], "/other", beside="Open weekly"))).alerts

    items = (await watch.proposals(change))["items"]
    rule = f"on:{site.url()} q.motto"
    assert (items[0]["rule"], items[0]["reach"], items[0]["characters"]) == (rule, "page", len(QUOTES[1]))
    assert [item["rule"] for item in items[-2:]] == ["q.motto", f"on:{site.url()} type:text_changed"]
    for into, tried, hidden in (("mute", rule, [change, earlier]), ("ignore", ".motto", [change, elsewhere, earlier])):
        replayed = await watch.preview(tried, into)
        assert [effect["change_id"] for effect in replayed["hidden"]] == [each.id for each in hidden]
        assert (replayed["raised"], replayed["cut_short"]) == ([], None)

    path, body = f"/changes/{change.id}/feedback", {"verdict": "noise", "rule": rule}
    for view in await asyncio.gather(*(api("POST", path, body) for _ in range(3))):
        assert (view["feedback"]["rule"], "acknowledged_at" in view) == (rule, True)
    assert (await api("GET", "/websites/1"))["mute"] == [rule]
    assert (await watch.proposals(earlier))["advice"] == "A rule of this website covers this already."
    assert (await watch.check()).alerts == []
    [note] = (await watch.check(motto(QUOTES[3], "/other", beside="Open weekly"))).changes
    assert (note.severity, "q.motto" in note.reason) == ("info", True)
    assert (await watch.causes("/")).keys() == {"own_rule", "noise", "no_channel"}
    figures = await api("GET", "/feedback?website_id=1")
    assert [figures[name] for name in ("alerts", "called_noise", "false_positive_rate")] == [4, 1, 0.25]

    for _ in range(2):
        assert (await api("DELETE", path)).keys().isdisjoint({"feedback", "acknowledged_at"})
    assert [now - then for now, then in zip(metrics(), before, strict=True)] == [1, 1, 4]
    assert (await watch.check()).alerts == []
    assert len((await watch.check(motto(QUOTES[4], "/other", beside="Open weekly"))).alerts) == 1


@pytest.mark.slow
async def test_a_change_on_many_pages_gets_a_rule_for_their_folder(watch, site):
    def pages(number):
        return {f"news/{name}": html(f"{name} news.</p><p>We moor {number} boats here.") for name in "abc"}

    await watch.add(max_depth=1)
    await watch.check(html("Home", "/news/a", "/news/b", "/news/c"), **pages(4))
    [change] = (await watch.check(**pages(5))).alerts
    assert await watch.apply(change) == f"on:{site.url('/news/*')} like:We moor {{number}} boats here …"
    assert (await watch.check(**pages(61))).alerts == []


async def test_an_added_page_gets_a_rule_for_its_like(watch, site):
    async def added(*paths):
        result = await watch.check(html("Home", *paths), **{path[1:]: html(f"On {path}") for path in paths})
        return [change for change in result.alerts if change.type == "page_added"]

    await watch.add(max_depth=1)
    await added()
    [change] = await added("/lots/lot-17")
    rule = await watch.apply(change)
    assert rule == f"on:{site.url('/lots/lot-*')} type:page_added"
    assert (await watch.preview(rule))["hidden_count"] == 1
    assert [each.new for each in await added("/lots/lot-17", "/lots/lot-18", "/lots/terms")] == [
        site.url("/lots/terms")
    ]


async def test_a_security_change_gets_advice_and_no_rule(api, watch):
    await watch.add()
    await watch.check(html("Pay here"))
    [change] = (await watch.check(html("Pay here", head="<script src='https://cdn.example/a.js'></script>"))).alerts
    proposals, path = await watch.proposals(change), f"/changes/{change.id}/feedback"
    assert (proposals["items"], "inventory" in proposals["advice"]) == ([], True)
    await api("POST", path, {"verdict": "noise", "rule": "head"}, expect=422)
    await api("POST", path, {"verdict": "matters"}, expect=422)
    assert (await api("POST", path, {"verdict": "noise"}))["feedback"]["rule"] is None


async def test_a_counter_that_matters_alerts_the_next_time(watch):
    await watch.add()
    notes = [(await watch.check(html(f"{views} views"))).changes for views in (120, 135, 150, 170)]
    rule = (await watch.proposals(notes[2][0]))["items"][0]["rule"]
    assert (await watch.preview(rule, "matters"))["raised_count"] == 3
    await watch.apply(notes[2][0])
    assert (await watch.check()).alerts == []
    assert [change.new for change in (await watch.check(html("171 views"))).alerts] == ["171 views"]


async def test_a_slot_waits_is_learned_is_removed_is_restored_and_then_matters(api, watch):
    numbers = count()

    async def rotating(request):
        return await reply(body=motto(f"{QUOTES[(at := next(numbers)) % 5]} {'abcdefghijklmnopqrst'[at] * 3}"))(request)

    await watch.add()
    await watch.check(rotating)
    await watch.check()
    assert "pending" in await watch.causes("/")
    [*_, last] = [await watch.check() for _ in range(3)]
    [learned] = (await watch.silence("/"))["learned"]
    visitor = await (await signed_in(api)).open("/websites/1/noise")
    await visitor.press("Stop ignoring")
    assert [
        [rule["id"] for rule in rules] for rules in map((await watch.silence("/")).get, ("learned", "removed"))
    ] == [
        [],
        [learned["id"]],
    ]
    await api("POST", f"/websites/1/rules/{learned['id']}/restore")
    await api("POST", f"/websites/1/rules/{learned['id']}/restore", expect=404)
    assert (await watch.check()).alerts == []
    assert (await watch.apply(last.changes[0])).endswith(" q.motto")
    assert (await watch.check()).types == ["text_changed"]


async def test_silence_is_explained_by_what_is_not_the_detector(api, watch):
    channel = await api("POST", "/channels", {"kind": "webhook", "url": watch.site.url("/hook")})
    await watch.add(max_depth=1, exclude=["private"], notify=[{"channel_id": channel["id"], "min_severity": "high"}])
    assert (await watch.causes()).keys() == {"not_checked"}
    watch.site.pages["/robots.txt"] = reply(body="User-agent: *\nDisallow: /shy", content_type="text/plain")
    await watch.check(html("Home", "/down", "/private", "/shy"), down=html("Up"))
    assert (await watch.causes("/down")).keys() == {"unchanged"}
    await watch.check(html("Home again", "/down", "/private", "/shy"), down=reply(500))
    for path, cause, words in (
        ("/down", "failed", "500"),
        ("/private", "not_crawled", "exclude"),
        ("/shy", "not_crawled", "robots.txt"),
        ("/nowhere", "not_crawled", "depth of 1"),
        ("/", "unwanted", "low text changed"),
        (None, "failed", "1 page"),
    ):
        assert words in (await watch.causes(path))[cause]
    await api("PATCH", "/websites/1", {"enabled": False, "only": ["on:/down h1"]})
    assert (await watch.causes("/")).keys() == {"paused", "unwanted"}
    assert (await watch.silence("/down"))["rules"] == [{"into": "only", "rule": "on:/down h1"}]


async def test_a_preview_tells_two_rows_apart_that_are_nearly_alike(watch):
    def rows(one, other):
        return html(
            f"Berths held in the north basin, lane A: {one}</p><p>Berths held in the north basin, lane B: {other}"
        )

    await watch.add()
    await watch.check(rows(1, 2))
    change = next(change for change in (await watch.check(rows(3, 4))).alerts if "lane B" in change.new)
    replayed = await watch.preview((await watch.proposals(change))["items"][0]["rule"])
    assert [effect["change_id"] for effect in replayed["hidden"]] == [change.id]


async def test_a_viewer_may_look_and_nonsense_gets_an_answer(api, watch):
    await watch.add()
    change = await api.found()
    token = (await api("POST", "/tokens", {"name": "v", "role": "viewer"}))["token"]
    visitor = await signed_in(api, token)
    for path in ("/", f"/changes/{change.id}", f"/changes/{change.id}/rule", "/websites/1/noise"):
        assert (await visitor.open(path)).texts("main form[method=post], main a[href$=rule]") == []
    for url in ("//[", "ftp://x", "x" * 5000):
        assert (await visitor.open("/websites/1/noise", 422, params={"url": url})).texts(".fault")
    await visitor.open("/websites/1/noise", params={"url": "/\0\U0001f600"})
    await api("POST", "/websites/1/rules/%00-%ff/restore", expect=404)


async def test_a_preview_says_when_it_was_cut_short(api, watch, monkeypatch):
    await watch.add()
    for quote in QUOTES[:4]:
        await watch.check(motto(quote))
    for limit, words, hidden in (("MAX_COMPARISONS", "2 pairs", 2), ("MAX_CHANGES", "2 newest", 2)):
        with monkeypatch.context() as patch:
            patch.setattr(replay, limit, 2)
            replayed = await watch.preview("q")
        assert (words in replayed["cut_short"], replayed["hidden_count"]) == (True, hidden)
    change = await api.found(before="gone", after="also gone")
    assert "no longer stored" in (await watch.preview("q"))["cut_short"]
    assert "no longer stored" in (await watch.proposals(change))["advice"]
    monkeypatch.setattr(replay, "MAX_SECONDS", 0)
    assert "stopped after" in (await watch.preview("q"))["cut_short"]


async def test_undoing_leaves_a_rule_that_was_there_before_and_a_refused_rule_leaves_no_feedback(api, watch):
    await watch.add(mute=["p.old"], headers={"X-Key": "secret"})
    change = await api.found()
    path = f"/changes/{change.id}/feedback"
    await api("POST", path, {"verdict": "noise", "rule": "p >"}, expect=422)
    assert "feedback" not in await api("GET", f"/changes/{change.id}")
    for rule, rules in (("p.new", ["p.old", "p.new"]), ("p.old", ["p.old"])):
        await api("POST", path, {"verdict": "noise", "rule": rule})
        assert (await api("GET", "/websites/1"))["mute"] == rules
    await api("DELETE", path)
    await asyncio.gather(*(api("POST", "/websites/1/rules/add", {"into": "mute", "rule": tag}) for tag in "abi"))
    await api("POST", "/websites/1/rules/remove", {"into": "mute", "rule": "b"})
    assert sorted((await api("GET", "/websites/1"))["mute"]) == ["a", "i", "p.old"]
    await watch.check(html("Home"))
    assert watch.site.requests("/")[0].headers["X-Key"] == "secret"


@pytest.mark.slow
async def test_a_change_is_silenced_in_a_browser_and_markup_stays_text(api, watch):
    hostile = HOSTILE.replace("&", "&amp;").replace("<", "&lt;")
    await watch.add(name=HOSTILE)
    for quote in QUOTES[:3]:
        await watch.check(motto(f"{hostile} {quote}"))
    async with dashboard(api, statuses=[422], color_scheme="dark", **PHONE) as page:
        await page.get_by_role("link", name="This is noise").first.click()
        await expect(page.get_by_text("1 other alert")).to_be_visible()
        await assert_accessible(page)
        await page.get_by_label("Or write your own").fill("p >")
        await page.keyboard.press("Enter")
        await expect(page.get_by_text("not a CSS selector")).to_be_visible()
        await page.get_by_role("link", name="Preview").first.click()
        await page.get_by_role("button", name="Apply this rule").click()
        await expect(page.get_by_text("This rule holds:")).to_be_visible()
        assert (await watch.check(motto(f"{hostile} {QUOTES[3]}"))).alerts == []
        await page.get_by_role("link", name="Its noise").click()
        await expect(page.get_by_role("link", name="This matters")).to_be_visible()
        await expect(page.locator(".diff")).to_contain_text("<script>alert(1)</script>")
        await assert_accessible(page)
        await page.get_by_role("button", name="Remove").click()
        await page.get_by_role("button", name="Put it back").click()
        await expect(page.get_by_role("button", name="Remove")).to_be_visible()
