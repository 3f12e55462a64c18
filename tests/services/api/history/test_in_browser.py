"""The stored page and the picker in Chromium."""

import asyncio
import re

import pytest

from tests.support.browser import PHONE, assert_accessible, dashboard, expect
from tests.support.fetching_page import fetching_page
from tests.support.site import html, reply
from tests.support.waiting import until

BOARD = (
    "<div class=tides><p>High water at <b>{}</b></p></div><div style='height:2000px'></div>"
    "<form><input name=parentElement><input name=getAttribute><p class=dues>Dues are {}.</p></form>"
)


@pytest.fixture
async def listener():
    """Its origin, and a list that grows at each connection, since a preconnect sends no request."""
    connections = []

    def connected(_, writer):
        connections.append(writer)
        writer.close()

    async with await asyncio.start_server(connected, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", connections


async def test_the_stored_page_asks_for_nothing_framed_or_opened_directly_or_without_its_policy(api, watched, listener):
    origin, connections = listener
    await watched.check({"/": fetching_page(origin)})
    (snapshot,) = await watched.snapshots()
    copy = await watched.download(f"/snapshots/{snapshot}/copy")
    assert copy.headers["Content-Security-Policy"].startswith("sandbox allow-same-origin; default-src 'none';")
    watched.site.pages["/bare"] = await copy.text()
    async with dashboard(api) as page:
        asked = []
        page.context.on("request", lambda request: asked.append(request.url))
        for path in (f"/snapshots/{snapshot}", f"/snapshots/{snapshot}/copy", watched.site.url("/bare")):
            asked.clear()
            await page.goto(path)
            frame = page.frames[-1]
            await expect(frame.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
            for control in ("#link", "#code", "#send"):
                await frame.locator(control).click(force=True)
            await page.wait_for_timeout(200)
            assert await frame.title() == "Stored page"
            assert {url for url in asked if "/static/" not in url} == {
                each.url.partition("#")[0] for each in page.frames
            }
            assert connections == []
        await page.goto(f"/snapshots/{snapshot}")
        async with page.expect_download() as saved:
            await page.get_by_role("link", name="Download").click()
        assert ((await saved.value).suggested_filename, connections) == (f"snapshot-{snapshot}.bin", [])
        # The same page as it came does reach the listener.
        original = await page.context.new_page()
        await original.goto(watched.site.url(), wait_until="commit")
        await until(lambda: connections)


@pytest.mark.slow
async def test_its_policy_alone_stops_the_page_as_it_came_from_asking_for_anything(api, watched, sites):
    other = sites()
    await watched.check({"/": html("Dues")})
    policy = (await watched.download(f"/snapshots/{(await watched.snapshots())[0]}/copy")).headers[
        "Content-Security-Policy"
    ]
    # No policy stops hints such as a prefetch, which only the copy's lack of `link` elements does.
    markup = re.sub(r"<link rel=(?:pre|dns)[^>]*>", "", fetching_page(other.origin))
    watched.site.pages["/raw"] = reply(body=markup, content_security_policy=policy)
    async with dashboard(api) as page:
        raw = await page.context.new_page()
        await raw.goto(watched.site.url("/raw"))
        await raw.wait_for_timeout(300)
        assert (await raw.title(), other.paths) == ("Harbour", [])


async def test_an_element_is_picked_by_mouse_and_keys_previewed_and_then_ignored(api, watched):
    for time in ("dawn", "noon"):
        await watched.check({"/": html(f"</p>{BOARD.format(time, 'low')}<p>")})
    async with dashboard(api) as page:
        await page.goto(f"/snapshots/{(await watched.snapshots())[-1]}")
        await page.get_by_role("link", name="Pick an element").click()
        frame, field, quoted = (
            page.frame_locator("#copy"),
            page.get_by_label("CSS selector"),
            page.locator("#matches li"),
        )
        box = await frame.locator("b").bounding_box()
        await page.mouse.click(box["x"] + 3, box["y"] + 3)
        await expect(quoted).to_have_text(["noon"])
        for key, text in (
            ("ArrowLeft", "High water at noon"),
            ("ArrowRight", "noon"),
            ("ArrowUp", "High water at noon"),
        ):
            await page.keyboard.press(key)
            await expect(quoted).to_have_text([text])
        await field.fill("p[")
        await expect(page.locator("#matches")).to_contain_text("not a CSS selector")
        await field.fill(".tides p, .dues")
        await expect(frame.locator("[data-sw-match]")).to_have_count(2)
        await page.get_by_role("button", name="Wider").click()
        await expect(field).to_have_value("div.tides")
        await page.get_by_role("button", name="Preview").click()
        await expect(page.locator("#effect")).to_contain_text("dawn")
        await assert_accessible(page)
        await page.get_by_role("button", name="Save the rule").click()
        await expect(page.get_by_text("That part is ignored")).to_be_visible()
    ignore = (await api("GET", "/websites/1"))["ignore"]
    assert ignore == ["div.tides"]
    result = await watched.check({"/": html(f"</p>{BOARD.format('dusk', 'high')}<p>")}, ignore=ignore)
    assert [change.new for change in result.alerts] == ["Dues are high."]


@pytest.mark.slow
async def test_a_phone_scrolls_and_picks_by_touch_and_every_page_fits_it(api, watched):
    for due in ("€5", "€1,234,567.89"):
        await watched.check({"/": html(f"</p>{BOARD.format('noon', due)}<script src=/{'a' * 200}.js></script><p>")})
    snapshot = (await watched.snapshots())[-1]
    async with dashboard(api, color_scheme="dark", **PHONE) as page:
        await page.goto(f"/snapshots/{snapshot}/pick")
        glass, touch = await page.locator("#glass").bounding_box(), await page.context.new_cdp_session(page)
        for _ in range(10):
            for kind, up in (("touchStart", 0), ("touchMove", 120), ("touchMove", 240), ("touchEnd", None)):
                points = [] if up is None else [{"x": glass["x"] + 50, "y": glass["y"] + 280 - up}]
                await touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        await expect(page.get_by_label("CSS selector")).to_have_value("")
        box = await page.frame_locator("#copy").locator(".dues").bounding_box()
        await page.touchscreen.tap(box["x"] + 5, box["y"] + 5)
        await expect(page.get_by_label("CSS selector")).to_have_value("p.dues")
        await page.get_by_role("button", name="Wider").tap()
        await expect(page.get_by_label("CSS selector")).to_have_value("main form")
        await page.get_by_label("Watch only it").tap()
        await page.get_by_role("button", name="Save the rule").tap()
        await expect(page.get_by_text("That part is watched")).to_be_visible()
        assert (await api("GET", "/websites/1"))["only"] == [f"on:{watched.site.url()} main form"]
        views = [f"{watched.page()}{end}" for end in ("", "/numbers", "/as-of?at=2020-01-01")]
        views += [f"/snapshots/{snapshot}{end}" for end in ("", "/diff?view=split", "/pick")]
        for path in ["/websites/1/pages", "/websites/1/inventory", *views]:
            await page.goto(path)
            await assert_accessible(page)
