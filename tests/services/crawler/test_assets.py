from ipaddress import ip_network

import pytest
from aiohttp import web

from sitewarden.archive.assets import asset_at
from sitewarden.clock import utc_now
from sitewarden.kinds import has_content
from sitewarden.runtime.guard import Guard
from sitewarden.stored import load
from sitewarden_crawler import assets
from sitewarden_crawler.links import MAX_IMPORTS
from tests.support.archives import answers, days_ago, exported
from tests.support.rendering import scripted
from tests.support.site import html, redirect, reply
from tools import browser

STYLED = "<link rel=stylesheet href=/s.css>"


def css(text):
    return reply(body=text, content_type="text/css")


def picture(content):
    return reply(body=b"\x89PNG" + content, content_type="image/png")


async def kept(crawling, url, moment=None, run_id=None):
    snapshot = await asset_at(crawling.db.snapshots, 1, url, moment or utc_now(), run_id)
    return snapshot and (await load(crawling.db.snapshots, [snapshot.reply]))[0].body


async def test_what_pages_need_is_kept_once_and_costs_no_budget(crawling_on_each, sites):
    crawling, site, cdn = crawling_on_each, sites(), sites("127.0.0.2")
    site.pages["/"] = html("<img src=/moved.png>", "/second", "/third", head=STYLED)
    site.pages["/second"] = html(f"<script src={cdn.url('/app.js')}></script>", head=STYLED)
    site.pages["/s.css"] = css(f"@import '{cdn.url('/css/fonts.css')}';")
    site.pages["/moved.png"] = redirect(cdn.url("/a.png"))
    cdn.pages |= {"/css/fonts.css": css("a{src:url(f.woff2)}"), "/css/f.woff2": b"font", "/a.png": picture(b"a")}
    cdn.pages["/app.js"] = reply(body="run()", content_type="text/javascript")
    result = await crawling.check(site.url(), archive=True, max_depth=1, max_pages=2, headers={"X-Key": "secret"})
    run = result.run
    assert (run.status, run.pages_processed, run.pages_discovered, result.changes) == ("succeeded", 2, 3, [])
    assert sorted(site.paths) == ["/", "/moved.png", "/s.css", "/second"]
    assert sorted(cdn.paths) == ["/a.png", "/app.js", "/css/f.woff2", "/css/fonts.css"]
    assert await kept(crawling, cdn.url("/css/f.woff2")) == b"font"
    assert await kept(crawling, site.url("/moved.png")) == b"\x89PNGa"
    assert [site.requests("/s.css")[0].headers[name] for name in ("X-Key", "Accept")] == ["secret", "*/*"]
    assert not any("X-Key" in seen.headers for seen in cdn.seen)
    assert sum(map(has_content, await crawling.db.pages.page(1, "", 100))) == 2


async def test_assets_are_fetched_only_when_asked_for_and_then_also_for_a_page_that_is_unchanged(crawling, site):
    site.pages |= {"/": html("", head=STYLED), "/s.css": css("a{}")}
    await crawling.check(site.url())
    assert site.paths == ["/"]
    await crawling.check(site.url(), archive=True)
    assert await kept(crawling, site.url("/s.css")) == b"a{}"
    await crawling.check(site.url())
    assert site.paths == ["/", "/", "/s.css", "/"]


async def test_an_asset_is_asked_for_conditionally_and_its_change_is_kept_without_an_alert(crawling, site):
    version = "1"

    async def stylesheet(request):
        if request.headers.get("If-None-Match") == f'"{version}"':
            return web.Response(status=304)
        return web.Response(
            text=f"a{{b:url({version}.png)}}", content_type="text/css", headers={"ETag": f'"{version}"'}
        )

    site.pages |= {"/": html("", head=STYLED), "/s.css": stylesheet, "/1.png": picture(b"1"), "/2.png": picture(b"2")}
    for _ in range(2):
        await crawling.check(site.url(), archive=True)
    assert [seen.headers.get("If-None-Match") for seen in site.requests("/s.css")] == [None, '"1"']
    assert (len(site.requests("/1.png")), len(answers(await exported(crawling.db)))) == (2, 3)
    version, before, url = "2", utc_now(), site.url("/s.css")
    result = await crawling.check(site.url(), archive=True)
    assert (result.changes, await kept(crawling, site.url("/2.png"))) == ([], b"\x89PNG2")
    assert await kept(crawling, url, before) == await kept(crawling, url, days_ago(1)) == b"a{b:url(1.png)}"
    assert await kept(crawling, url) == await kept(crawling, url, before, result.run.crawl_run_id) == b"a{b:url(2.png)}"


async def test_an_asset_that_fails_is_a_note_and_keeps_its_last_copy(crawling, site):
    site.pages |= {"/": html("<img src=/a.png>"), "/a.png": picture(b"a")}
    await crawling.check(site.url(), archive=True)
    for status in (404, 500, 500):
        site.pages["/a.png"] = reply(status)
        result = await crawling.check(site.url(), archive=True)
        assert (result.run.status, result.run.pages_failed, result.changes) == ("succeeded", 0, [])
        assert result.run.notes[0].reason.startswith(f"this asset was not kept: HTTP {status}")
    assert await kept(crawling, site.url("/a.png")) == b"\x89PNGa"


async def test_assets_obey_robots_the_guard_the_size_limit_and_exclude(crawling, sites):
    site, private = sites(), sites("127.0.0.2")
    await crawling.add_crawler(guard=Guard([ip_network("127.0.0.1/32")]))
    sources = ("/hidden.png", private.url("/a.png"), "/large.png", "/ads/a.png", "/to-ads.png")
    site.pages["/"] = html("".join(f"<img src={source}>" for source in sources))
    site.pages["/robots.txt"] = reply(body="User-agent: *\nDisallow: /hidden", content_type="text/plain")
    site.pages |= {"/large.png": picture(bytes(1_000_000)), "/to-ads.png": redirect("/ads/b.png")}
    run = (await crawling.check(site.url(), archive=True, exclude=["/ads/"], include=["/docs/"])).run
    assert (run.status, sorted(site.paths), private.seen) == ("succeeded", ["/", "/large.png", "/to-ads.png"], [])
    reasons = {note.url: note.reason for note in run.notes}
    assert reasons.keys() == {site.url("/hidden.png"), site.url("/large.png"), private.url("/a.png")}
    assert "robots.txt" in reasons[site.url("/hidden.png")]
    assert "too large" in reasons[site.url("/large.png")]


async def test_stylesheets_that_import_without_end_are_cut_off(crawling, site):
    site.pages["/"] = html("", head="<link rel=stylesheet href=0.css>")
    site.pages |= {f"/{n}.css": css(f"@import '0.css'; @import '{n + 1}.css';") for n in range(20)}
    await crawling.check(site.url(), archive=True)
    assert site.paths == ["/", *(f"/{n}.css" for n in range(MAX_IMPORTS + 1))]


async def test_a_run_has_an_allowance_of_assets(crawling, site, monkeypatch):
    monkeypatch.setattr(assets, "ASSETS_A_RUN", 1)
    monkeypatch.setattr(assets, "ASSETS_A_PAGE", 1)
    site.pages |= {"/": html("", head="<link rel=stylesheet href=0.css>")}
    site.pages |= {f"/{n}.css": css(f"@import '{n + 1}.css';") for n in range(5)}
    run = (await crawling.check(site.url(), archive=True, max_pages=1)).run
    assert (run.status, site.paths) == ("succeeded", ["/", "/0.css", "/1.css"])
    assert "asks for 2 at most" in run.notes[0].reason


async def test_keeping_a_script_does_not_hide_that_its_code_is_new(crawling, site):
    for name, code in (("3f2a9c1d", "pay()"), ("8be0d4a7", "steal()")):
        site.pages["/"] = html("", head=f"<script src=/app.{name}.js></script>")
        site.pages[f"/app.{name}.js"] = reply(body=code, content_type="text/javascript")
        site.pages["/early"] = html("", head="<link rel=preload as=script href=/app.8be0d4a7.js>")
        site.pages.setdefault("/app.8be0d4a7.js", reply(body="steal()", content_type="text/javascript"))
        result = await crawling.check(site.url(), archive=True, watch_scripts=True, seeds=[site.url("/early")])
    assert result.types == ["script_changed"]


async def test_a_page_with_another_stylesheet_gets_a_snapshot_but_not_one_with_another_query(crawling, site):
    site.pages |= {"/s.css?1": css("old{}"), "/new.css?3": css("new{}")}
    for address in ("/s.css?1", "/s.css?2", "/new.css?3", "/new.css?4"):
        site.pages["/"] = html("", head=f"<link rel=stylesheet href='{address}'>")
        assert (await crawling.check(site.url(), archive=True)).alerts == []
    urls = sorted(record.url for record in answers(await exported(crawling.db)))
    assert urls == [site.url(path) for path in ("/", "/", "/new.css?3", "/s.css?1")]


@pytest.mark.slow
async def test_a_rendered_page_keeps_the_assets_that_its_scripts_added(crawling, sites):
    site, cdn = sites(), sites("127.0.0.2")
    await crawling.add_crawler(browser=browser.executable())
    site.pages["/"] = scripted(f"document.body.append(Object.assign(new Image(), {{src: '{cdn.url('/a.png')}'}}))")
    cdn.pages["/a.png"] = picture(b"a")
    await crawling.check(site.url(), archive=True, render=True)
    types = {record.url: record.type for record in answers(await exported(crawling.db))}
    assert types == {site.url(): "resource", f"urn:view:{site.url()}": "resource", cdn.url("/a.png"): "response"}
