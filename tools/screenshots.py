"""Where do the pictures in the README come from? `make screenshots` takes them of the dashboard, as it is.

The sites are made up, and `serve` has really crawled them. Only its clock and its lookup of host names are staged, so
that there are two weeks of history and addresses like shop.example: see `tools/showcase/serve.py`.
"""

import asyncio
from pathlib import Path

from playwright.async_api import async_playwright

from sitewarden_api import sign_in_link
from sitewarden_crawler.render.installation import find_browser
from tools.browser import executable
from tools.showcase.fortnight import Installation, after_a_fortnight

FOLDER = Path(__file__).resolve().parent.parent / "docs/images"
WIDTH = 1200


async def _subjects(installation: Installation) -> dict[str, tuple[str, int]]:
    """Each picture's address and height."""
    changes = (await installation.api("/changes?min_severity=low"))["items"]
    saying = next(change for change in changes if "storm" in change["new"])
    price = next(change for change in changes if "Price" in change["new"])
    shop = f"/websites/{price['website_id']}"
    kettle = next(page for page in (await installation.api(f"{shop}/pages"))["items"] if page["url"] in price["urls"])
    return {
        "inbox": ("/", 876),
        "websites": ("/websites", 780),
        "noise": (f"/changes/{saying['id']}/rule", 760),
        "price": (f"{shop}/pages/{kettle['key']}/numbers", 724),
    }


async def take_pictures(installation: Installation) -> None:
    link = sign_in_link(installation.url, installation.token)
    async with async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=find_browser(executable()))
        desktop = await browser.new_page(base_url=installation.url, device_scale_factor=1.5)
        await desktop.goto(link)
        for name, (path, height) in (await _subjects(installation)).items():
            await desktop.set_viewport_size({"width": WIDTH, "height": height})
            await desktop.goto(path)
            await desktop.screenshot(path=FOLDER / f"{name}.png")

        phone = await browser.new_page(
            viewport={"width": 390, "height": 850}, device_scale_factor=1.5, is_mobile=True, color_scheme="dark"
        )
        await phone.goto(link)
        await phone.reload()
        await phone.screenshot(path=FOLDER / "phone.png")
        await browser.close()


async def main() -> None:
    async with after_a_fortnight() as installation:
        await take_pictures(installation)


if __name__ == "__main__":
    asyncio.run(main())
