"""What does a run report, and what does a page keep?"""

import itertools
import sqlite3
from contextlib import closing

import pytest
import zstandard
from aiohttp import web

from tests.support.site import html, in_turn, reply

NOTICE = "The north pier is open."
EDITED = "The north pier is closed."
LONG_AGO = "Mon, 01 Jun 2020 09:00:00 GMT"
MAINTENANCE = "<title>Down for maintenance</title><h1>Down for maintenance</h1><p>We will be back soon.</p>"


def validating(body, on_304=None, **headers):
    async def handler(request):
        asked = request.headers.get("If-None-Match") or request.headers.get("If-Modified-Since")
        if asked and asked in headers.values():
            return await (reply(304, **headers) if on_304 is None else reply(304, **on_304))(request)
        return await reply(200, body, **headers)(request)

    return handler


async def test_an_edit_is_reported_once_with_a_snapshot_on_either_side(crawling_on_each, site):
    crawling = crawling_on_each
    site.pages["/"] = html("Payment destination: account A")
    assert [(await crawling.check(site.url())).changes for _ in range(2)] == [[], []]
    site.pages["/"] = html("Payment destination: account B")
    [change] = (await crawling.check(site.url())).changes
    assert (change.old, change.new) == ("Payment destination: account A", "Payment destination: account B")
    assert (await crawling.check(site.url())).changes == []

    history = await crawling.db.snapshots.history(1, (await crawling.page(site.url())).key, 9)
    bodies = await crawling.db.snapshots.bodies([snapshot.reply.body_id for snapshot in history])
    pages = [zstandard.decompress(bodies[snapshot.reply.body_id]).decode() for snapshot in history]
    assert pages == [html(change.new), html(change.old)]


async def test_storage_follows_changes_and_not_checks(crawling, site, tmp_path):
    tokens = itertools.count()

    async def with_token(request):
        return web.Response(text=html(NOTICE) + f"<!-- request {next(tokens)} -->", content_type="text/html")

    site.pages["/"] = with_token
    for _ in range(6):
        assert (await crawling.check(site.url())).alerts == []
    with closing(sqlite3.connect(tmp_path / "crawl.db")) as file:
        counts = [
            file.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in ("snapshots", "bodies", "frontier")
        ]
    assert counts == [1, 2, 0]


async def test_a_page_keeps_baseline_last_seen_and_pending_with_bytes_and_headers(crawling, site):
    site.pages["/"] = html(NOTICE)
    await crawling.check(site.url())
    site.pages["/"] = in_turn(
        reply(body=html(EDITED), x_node="b", set_cookie="id=sesame"), reply(body=html(NOTICE), x_node="a")
    )
    assert (await crawling.check(site.url())).alerts == []
    page = await crawling.page(site.url())
    bodies = await crawling.db.snapshots.bodies(page.body_ids)
    kept = {
        (dict(reply.headers)["x-node"], zstandard.decompress(bodies[reply.body_id]).decode())
        for reply in (page.baseline, page.last_seen, page.pending)
    }
    assert kept == {("a", html(NOTICE)), ("b", html(EDITED))}
    assert "sesame" not in page.model_dump_json()

    site.pages["/"] = html(EDITED)
    assert [change.new for change in (await crawling.check(site.url())).alerts] == [EDITED]


async def test_one_footer_edit_on_500_pages_is_one_change_in_one_event(crawling_on_each, site):
    def publish(footer):
        paths = [f"/{number}" for number in range(499)]
        site.pages = {path: html(f"Berth {path}") + f"<footer>{footer}</footer>" for path in paths}
        site.pages["/"] = html("Home", *paths) + f"<footer>{footer}</footer>"

    publish("Run by the harbour trust")
    await crawling_on_each.check(site.url(), max_depth=1, concurrency=8)
    publish("Run by the harbour board")
    [change] = (await crawling_on_each.check(site.url(), max_depth=1, concurrency=8)).changes
    assert (change.region, change.url_count, len(change.urls)) == ("footer", 500, 100)
    assert [(event.final, event.changes) for event in await crawling_on_each.published()] == [
        (True, (change.public(),))
    ]


async def test_a_new_script_alerts_once_for_the_whole_website(crawling, site):
    script = '<script src="https://collect.example/s.js"></script>'
    site.pages = {"/": html("Home", "/a", "/b"), "/a": html("A"), "/b": html("B")}
    await crawling.check(site.url(), max_depth=1)
    site.pages |= {"/": html("Home", "/a", "/b", head=script), "/a": html("A", head=script)}
    [change] = (await crawling.check(site.url(), max_depth=1)).alerts
    assert (change.type, change.severity, change.url_count) == ("external_script_added", "high", 2)
    site.pages["/b"] = html("B", head=script)
    assert (await crawling.check(site.url(), max_depth=1)).alerts == []


async def test_a_watched_script_is_checked_although_its_page_has_not_changed(crawling, sites):
    site, cdn = sites(), sites("127.0.0.2")
    site.pages["/"] = validating(html(NOTICE, head=f'<script src="{cdn.url("/pay.js")}"></script>'), etag='"1"')
    cdn.pages["/pay.js"] = reply(body="pay();", content_type="text/javascript")
    await crawling.check(site.url())
    assert cdn.seen == []
    assert (await crawling.check(site.url(), watch_scripts=True, headers={"Cookie": "a=b"})).changes == []
    assert "Cookie" not in cdn.requests("/pay.js")[0].headers
    cdn.pages["/pay.js"] = reply(body="pay();skim();", content_type="text/javascript")
    [change] = (await crawling.check(site.url(), watch_scripts=True)).alerts
    assert (change.type, change.severity, change.urls) == ("script_changed", "high", (cdn.url("/pay.js"),))


async def test_a_watched_bundle_with_a_new_name_alerts_only_if_its_code_is_new(crawling, site):
    found = []
    for name, code in (
        ("3f9a1c7e", "pay();"),
        ("b27d04e1", "pay();"),
        ("9c41e8a0", "skim();"),
        ("9c41e8a0", "skim();"),
    ):
        site.pages = {
            "/": html(NOTICE, head=f'<script src="/app.{name}.js"></script>'),
            f"/app.{name}.js": reply(body=code, content_type="text/javascript"),
        }
        found.append((await crawling.check(site.url(), watch_scripts=True)).types)
    assert found == [[], [], ["script_changed"], []]


async def test_a_maintenance_page_is_trouble_once_and_never_the_baseline(crawling, site):
    site.pages["/"] = html(NOTICE)
    await crawling.check(site.url())
    site.pages["/"] = MAINTENANCE
    results = [await crawling.check(site.url()) for _ in range(2)]
    assert [(result.run.status, result.types) for result in results] == [
        ("failed", ["page_unreachable"]),
        ("failed", []),
    ]
    site.pages["/"] = html(EDITED)
    changes = (await crawling.check(site.url())).alerts
    assert {(change.type, change.old) for change in changes} == {
        ("page_recovered", "unreachable"),
        ("text_changed", NOTICE),
    }


@pytest.mark.parametrize("status", [403, 404, 503])
async def test_a_defacement_does_not_hide_behind_an_error_status(crawling, site, status):
    site.pages["/"] = html(NOTICE)
    await crawling.check(site.url())
    site.pages["/"] = reply(status, "<title>Hacked</title><h1>Hacked by Team Zero</h1>")
    results = [await crawling.check(site.url()) for _ in range(2)]
    assert [sum(change.severity == "critical" for change in result.changes) for result in results] == [1, 0]
    site.pages["/"] = html(NOTICE)
    for _ in range(8):
        assert "text_changed" not in (await crawling.check(site.url())).types
    site.pages["/"] = reply(status, "<title>Hacked</title><h1>Hacked by Team Zero</h1>")
    assert "page_defaced" in (await crawling.check(site.url())).types


async def test_new_rules_raise_no_alert_and_swallow_no_edit(crawling, site):
    site.pages["/"] = html(NOTICE)
    await crawling.check(site.url())
    assert (await crawling.check(site.url(), ignore=["h1"])).alerts == []
    site.pages["/"] = html(EDITED)
    assert [change.new for change in (await crawling.check(site.url(), only=["main"])).alerts] == [EDITED]


@pytest.mark.parametrize(
    ("validator", "condition"),
    [({"etag": '"v1"'}, "If-None-Match"), ({"last_modified": LONG_AGO}, "If-Modified-Since")],
)
async def test_a_304_ends_the_check_and_the_stored_links_are_followed(crawling, site, validator, condition):
    site.pages = {"/": validating(html("Home", "/a"), **validator), "/a": html(NOTICE)}
    await crawling.check(site.url(), max_depth=1)
    site.pages["/a"] = html(EDITED)
    assert [change.new for change in (await crawling.check(site.url(), max_depth=1)).alerts] == [EDITED]
    assert [seen.headers.get(condition) for seen in site.requests("/")] == [None, *validator.values()]


async def test_a_last_modified_of_the_same_second_is_not_trusted(crawling, site):
    site.pages["/"] = validating(html(NOTICE), last_modified=LONG_AGO, date=LONG_AGO)
    await crawling.check(site.url())
    site.pages["/"] = validating(html(EDITED), last_modified=LONG_AGO, date=LONG_AGO)
    assert (await crawling.check(site.url())).types == ["text_changed"]


async def test_a_new_etag_on_the_same_bytes_is_the_one_sent_next(crawling, site):
    for etag in ('"1"', '"2"', '"2"'):
        site.pages["/"] = validating(html(NOTICE), etag=etag)
        await crawling.check(site.url())
    assert [seen.headers.get("If-None-Match") for seen in site.requests("/")] == [None, '"1"', '"2"']


async def test_a_security_header_that_goes_is_found_behind_a_304(crawling, site):
    site.pages["/"] = validating(html(NOTICE), etag='"1"', content_security_policy="default-src 'self'")
    await crawling.check(site.url())
    site.pages["/"] = validating(html(NOTICE), etag='"1"')
    assert (await crawling.check(site.url())).types == ["header_changed"]


async def test_a_server_that_leaves_headers_out_of_its_304s_costs_one_full_fetch_and_no_alert(crawling, site):
    site.pages["/"] = validating(html(NOTICE), {"date": LONG_AGO}, etag='"1"', x_frame_options="DENY")
    assert [(await crawling.check(site.url())).changes for _ in range(4)] == [[]] * 4
    assert ["If-None-Match" in seen.headers for seen in site.requests("/")] == [False, True, False, True, True]


async def test_a_lost_stored_copy_is_named_and_the_page_is_watched_again(crawling, site):
    site.pages["/"] = html(NOTICE)
    await crawling.check(site.url())
    await crawling.db.snapshots.drop_bodies((await crawling.page(site.url())).body_ids)
    site.pages["/"] = html(EDITED)
    assert "missing" in (await crawling.check(site.url())).run.notes[0].reason
    site.pages["/"] = html(NOTICE)
    assert (await crawling.check(site.url())).types == ["text_changed"]
