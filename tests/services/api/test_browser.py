"""The dashboard in Chromium."""

import pytest
from playwright.async_api import async_playwright, expect

from sitewarden_api import sign_in_link
from sitewarden_crawler.render.installation import find_browser
from tests.support.dashboard import HOSTILE
from tests.support.records import URL
from tools.browser import executable

expect.set_options(timeout=30_000)


@pytest.fixture
async def browser():
    async with async_playwright() as driver:
        yield (browser := await driver.chromium.launch(executable_path=find_browser(executable())))
        await browser.close()


async def test_changes_are_reviewed_by_keyboard_without_a_reload_or_an_error(api, browser):
    await api("POST", "/websites", {"url": URL, "name": HOSTILE})
    page, complaints = await browser.new_page(), []
    picture = await page.screenshot(type="jpeg")
    await api.found_with_screenshots(picture, picture, severity="low", type="title_changed")
    await api.found(severity="high", new=HOSTILE)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(complaint))
    await page.goto(sign_in_link(str(api.client.make_url("/")), "admin-token"))
    await expect(page.locator("ins").first).to_have_text(HOSTILE)
    await page.evaluate("window.kept = true")
    for keys, left in (("je", 1), ("z", 2)):
        await page.keyboard.type(keys)
        await expect(page.locator("article")).to_have_count(left)
    await page.get_by_label("Type").select_option("title_changed")
    await expect(page.locator("article h2")).to_have_text(["Title changed"])
    assert page.url.endswith("/?type=title_changed&show=unacknowledged&order=severity")
    assert await page.evaluate("[window.kept, document.cookie]") == [True, ""]
    await page.locator("main").focus()
    await page.keyboard.type("jo")
    await page.wait_for_url("**/changes/*")
    assert await page.locator("figure img").evaluate_all("all => all.map(each => each.naturalWidth)") == [1280, 1280]
    assert complaints == []


async def test_a_phone_without_javascript_signs_in_and_acknowledges_and_never_scrolls_sideways(api, browser):
    await api("POST", "/websites", {"url": URL, "name": "n" * 300})
    change = await api.found(urls=[URL + "u" * 300], new="w" * 300, reason="r" * 300)
    page = await browser.new_page(java_script_enabled=False, viewport={"width": 320, "height": 640})
    await page.goto(str(api.client.make_url(f"/changes/{change.id}")))
    await page.get_by_label("API token").fill("admin-token")
    await page.get_by_role("button", name="Sign in").click()
    await page.get_by_role("button", name="Acknowledge").click()
    await expect(page.get_by_text("The change is acknowledged.")).to_be_visible()
    for path in (f"/changes/{change.id}", "/feeds", "/?show=all&view=split"):
        await page.goto(str(api.client.make_url(path)))
        assert await page.evaluate("document.documentElement.scrollWidth") <= 320
    await expect(page.get_by_role("button", name="Apply")).to_be_visible()
