"""Websites with `render`, through the crawler service and the command."""

import time

import pytest
import zstandard

from sitewarden_crawler.render import allowance
from tests.support.processes import report_of
from tests.support.rendering import PASSWORD, SIGN_IN, Members, javascript, scripted
from tests.support.site import reply
from tools import browser

FROM_DATA = scripted("fetch('/notice').then(r => r.text()).then(say)", "<script src=/app.js></script>")


@pytest.fixture
async def rendering(crawling):
    await crawling.add_crawler(browser=browser.executable())
    return crawling


@pytest.fixture
def app(site):
    site.pages |= {
        "/": reply(body=FROM_DATA, etag='"1"'),
        "/notice": "The north pier is open",
        "/app.js": javascript(""),
    }
    return site


async def test_a_page_built_by_script_is_silent_until_it_changes_and_then_has_a_screenshot(rendering, app):
    for _ in range(2):
        result = await rendering.check(app.url(), render=True)
        assert (result.run.status, result.changes) == ("succeeded", [])
    app.pages["/notice"] = "The north pier is closed"
    (change,) = (await rendering.check(app.url(), render=True)).alerts
    assert ("open" in change.old, "closed" in change.new) == (True, True)
    assert not any("If-None-Match" in seen.headers for seen in app.seen)

    snapshots = await rendering.db.snapshots.history(1, (await rendering.page(app.url())).key, 10)
    pictures = await rendering.db.snapshots.bodies([snapshot.screenshot_id for snapshot in snapshots])
    assert [zstandard.decompress(picture)[:3] for picture in pictures.values()] == [b"\xff\xd8\xff"] * 2


async def test_a_script_that_a_script_injects_alerts_although_it_hides(rendering, app, sites):
    await rendering.check(app.url(), render=True)
    third = sites("127.0.0.3")
    third.pages["/skim.js"] = javascript("document.currentScript.remove()")
    injection = (
        f"document.head.append(Object.assign(document.createElement('script'), {{src: '{third.url('/skim.js')}'}}))"
    )
    app.pages["/app.js"] = javascript(injection)
    (change,) = (await rendering.check(app.url(), render=True)).alerts
    assert change.severity in ("high", "critical")
    assert third.url("/skim.js") in change.new


@pytest.mark.slow
async def test_a_crawl_signs_in_once_for_all_its_pages(rendering, site):
    members = Members(site)
    result = await rendering.check(site.url(), render=True, steps=SIGN_IN, max_depth=1)
    assert (result.run.status, members.logins) == ("succeeded", 1)
    assert (await rendering.page(site.url("/berths"))).baseline.url == site.url("/berths")


@pytest.mark.slow
async def test_the_run_notes_an_allowance_that_is_used_up(rendering, app, monkeypatch):
    monkeypatch.setattr(allowance, "MAX_REQUESTS", 1)
    for _ in range(2):
        (note,) = (await rendering.check(app.url(), render=True)).run.notes
        assert "used up its allowance of 1 requests" in note.reason


@pytest.mark.slow
def test_the_command_renders_and_signs_in(site):
    Members(site)
    settings = {"SITEWARDEN_BROWSER": found} if (found := browser.executable()) else {}

    def check(password):
        steps = [f"fill #password with {password}", "click text=Sign in"]
        return report_of("check", site.url(), "--render", *(f"--step={step}" for step in steps), settings=settings)

    assert check(PASSWORD)[0] == 0
    status, report = check("a wrong guess")
    assert status == 2
    assert "the login was refused" in str(report)
    assert "a wrong guess" not in str(report)


async def test_a_pages_resources_keep_under_the_operators_ceiling(crawling, site):
    await crawling.add_crawler(browser=browser.executable(), max_rate=10)
    site.pages["/"] = scripted("for (let n = 0; n < 40; n++) fetch('/berth' + n)")
    # The browser is started first, or that time would count as time to send in.
    site.pages["/plain"] = scripted("")
    await crawling.check(site.url("/plain"), render=True)
    started, earlier = time.monotonic(), len(site.seen)
    await crawling.check(site.url(), render=True, timeout=60)
    assert len(requests := site.seen[earlier:]) > 40
    assert max(number - 10 * (seen.at - started) for number, seen in enumerate(requests, 1)) <= 10
