"""The dashboard in real Chromium."""

from contextlib import asynccontextmanager

from axe_playwright_python.async_playwright import Axe
from playwright.async_api import async_playwright, expect

from sitewarden_api import sign_in_link
from sitewarden_crawler.render.installation import find_browser
from tools.browser import executable

DESKTOP = {"viewport": {"width": 1360, "height": 860}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=30_000)


@asynccontextmanager
async def dashboard(base, token="admin-token", *, statuses=(), **options):
    """A Playwright page, whose `goto` takes paths. It is signed in, unless the token is None.

    `base` is a URL, or the `api` fixture. Leaving the block fails if there was a console error, an uncaught exception
    or a dialog. Chromium logs each 4xx reply as an error, so name those that the test provokes in `statuses`.
    """
    base = base if isinstance(base, str) else str(base.client.make_url("/"))
    complaints = []

    def logged(message):
        if message.type == "error" and not any(f"status of {status}" in message.text for status in statuses):
            complaints.append(f"{message.text} at {message.location['url']}")

    async def asked(dialog):
        complaints.append(f"dialog: {dialog.message}")
        await dialog.dismiss()

    async with async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=find_browser(executable()))
        try:
            page = await (await browser.new_context(base_url=base, **DESKTOP | options)).new_page()
            page.on("console", logged)
            page.on("pageerror", lambda error: complaints.append(str(error)))
            page.on("dialog", asked)
            if token:
                await page.goto(sign_in_link(base, token))
            yield page
        finally:
            await browser.close()
    assert complaints == []


async def assert_accessible(page):
    """No serious or critical finding of axe, and nothing that makes the page scroll sideways."""
    options = {"resultTypes": ["violations"], "iframes": False, "preload": False}
    results = await Axe().run(page, options=options)
    serious = [found for found in results.response["violations"] if found["impact"] in ("serious", "critical")]
    assert not serious, [
        (found["id"], node["html"], node["failureSummary"]) for found in serious for node in found["nodes"][:3]
    ]
    assert await page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
