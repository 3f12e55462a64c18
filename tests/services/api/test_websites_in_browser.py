"""The pages for websites and runs, in Chromium."""

import asyncio

import pytest

from sitewarden.websites import WebsiteInput
from tests.support.browser import PHONE, assert_accessible, dashboard, expect
from tests.support.dashboard import HOSTILE
from tests.support.records import URL, a_run
from tests.support.site import html, reply


async def add_many(api, count):
    await api.backend.catalog.websites.apply(1, [WebsiteInput(url=f"n{n:03}.example") for n in range(count)])


@pytest.mark.slow
async def test_a_first_crawl_is_followed_live_from_the_pasted_address_to_its_failures(api, crawling, replica, site):
    released = []

    async def held(request):
        while not released:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return await reply(403)(request)

    site.pages |= {"/": html("Open", "/held"), "/held": held}
    await crawling.add_crawler()
    async with dashboard(await replica(broker=crawling.broker)) as page:
        await expect(page.get_by_role("heading", name="Watch your first website")).to_be_visible()
        await page.evaluate("window.kept = true")
        await page.get_by_label("Address", exact=True).fill(site.url())
        await page.get_by_label("The whole site").check()
        await page.keyboard.press("Enter")
        await expect(page.get_by_text("1 page read, of 2 found so far")).to_be_visible()
        await expect(page.locator(".paths li")).to_have_count(1)
        released.append(True)
        await expect(page.locator("#announcer")).to_contain_text("The first check is done.")
        assert (page.url.endswith("/websites/1"), await page.evaluate("window.kept")) == (True, True)
        await assert_accessible(page)
        await page.get_by_role("link", name="1 page failed").click()
        await expect(page.locator(".notes tbody tr")).to_contain_text(["403"])


@pytest.mark.slow
async def test_websites_are_found_selected_and_changed_by_keyboard(api):
    await add_many(api, 60)
    async with dashboard(api, statuses=[422]) as page:
        await page.goto("/websites")
        await page.keyboard.type("/n01")
        await expect(page.locator("tbody tr")).to_have_count(10)
        await expect(page.get_by_label("Search websites")).to_be_focused()
        await page.locator("main").focus()
        await page.keyboard.type("jp")
        await expect(page.locator("tbody .health").first).to_have_text("Paused")
        await page.keyboard.type("jxjxa")
        await expect(page.locator("#selected")).to_have_text("2 selected")
        for key in ("Tab", "Tab", "Tab", "Enter"):
            await page.keyboard.press(key)
        await assert_accessible(page)
        await page.keyboard.type("shop\n")
        await expect(page.locator(".toast")).to_have_text("Tagged 2 websites.")
        assert [each["id"] for each in (await api("GET", "/websites?tag=shop"))["items"]] == [12, 13]

        await page.get_by_label("Select all on this page").check()
        await page.get_by_role("button", name="Delete", exact=True).click()
        await expect(page.get_by_role("alertdialog", name="Delete 10 websites?")).to_be_visible()
        await page.keyboard.press("Enter")
        assert (await api("GET", "/overview"))["websites"] == 60

        await page.goto("/websites/1/settings")
        await page.get_by_label("Name", exact=True).fill("Typed")
        await page.get_by_label("Retries").fill("99")
        await page.keyboard.press("Enter")
        await expect(page.locator("[aria-invalid]")).to_be_focused()
        await page.get_by_label("Retries").fill("1")
        await page.keyboard.press("Enter")
        await expect(page.locator("h1")).to_have_text("Typed")
        await page.get_by_role("button", name="Delete the website", exact=True).click()
        await page.get_by_role("button", name="Yes, delete").click()
        await expect(page.get_by_text("1–50 of 59 websites")).to_be_visible()
        await page.get_by_label("Select all on this page").check()
        await expect(page.locator("#selected")).to_have_text("50 selected")


@pytest.mark.slow
async def test_any_of_many_websites_can_be_chosen_and_the_theme_is_remembered(api):
    await add_many(api, 230)
    async with dashboard(api) as page:
        await page.goto("/feeds")
        await page.get_by_role("button", name="Dark").click()
        await page.reload()
        assert await page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"
        await page.get_by_role("combobox", name="Website").click()
        await expect(page.get_by_role("option", name="All websites")).to_be_visible()
        await assert_accessible(page)
        await page.keyboard.type("n22")
        await expect(page.locator("#website_options li")).to_have_count(10)
        await page.keyboard.press("ArrowDown")
        await page.keyboard.press("Enter")
        await page.get_by_role("button", name="Create feed").click()
        await expect(page.locator(".rows bdi")).to_have_text(["n221.example"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"color_scheme": "light"}, {"color_scheme": "dark", **PHONE}], ids=["desk", "phone"]
)
async def test_every_page_is_accessible_and_fits_with_long_and_hostile_names(api, options):
    await api("POST", "/channels", {"kind": "webhook", "url": "https://hooks.example", "name": "c" * 200})
    long = {"url": URL + "u" * 300, "name": HOSTILE + "n" * 300, "tags": [letter * 50 for letter in "abc"]}
    await api("POST", "/websites", long | {"notify": [{"channel_id": 1}], "ignore": ["." + "r" * 300]})
    await api.found(severity="critical", new="w" * 300)
    run = a_run(status="running", error="e" * 300, failures=({"url": URL + "f" * 300, "reason": "r" * 300},))
    await api.backend.db.runs.add(run)
    async with dashboard(api, **options) as page:
        for path in ("", "/new", "/1", "/1/runs", "/1/settings", "/../runs", f"/../runs/{run.crawl_run_id}"):
            await page.goto(f"/websites{path}")
            await assert_accessible(page)
