import pytest
from playwright.async_api import expect

from tests.support.accounts import PASSWORD, a_customer, a_token
from tests.support.browser import PHONE, assert_accessible, dashboard

PATHS = ["/account", "/admin", "/admin/users/2", "/admin/tokens", "/admin/audit", "/admin/quotas"]


@pytest.mark.slow
@pytest.mark.parametrize("screen", [{}, PHONE | {"color_scheme": "dark"}], ids=["desktop", "phone"])
async def test_from_the_printed_link_to_a_team_with_passwords(api, screen):
    await a_customer(api, websites=10)
    await a_token(api, "editor", days=30)
    async with dashboard(api, statuses=[403, 409], **screen) as page:
        await page.get_by_role("link", name="Create a password").click()
        await page.get_by_label("Name").fill("ada@harbour.example")
        for label in ("Password", "Password again"):
            await page.get_by_label(label, exact=True).fill(PASSWORD)
        await page.keyboard.press("Enter")
        await expect(page.get_by_text("signed in as ada@harbour.example")).to_be_visible()

        await page.goto("/admin")
        for name, outcome in (("ada@harbour.example", page.get_by_role("alert")), ("lee", page.locator("#secret"))):
            await page.get_by_label("Name or e-mail address").fill(name)
            await page.get_by_role("button", name="Add user").click()
            await expect(outcome).to_be_visible()
        password = await page.locator("#secret").input_value()
        for path in (*PATHS, "/admin/customers", "/admin/customers/2"):
            await page.goto(path)
            await assert_accessible(page)

        await page.context.clear_cookies()
        await page.goto("/account")
        await page.get_by_label("Name").fill("lee")
        for typed, outcome in (("wrong", "do not match"), (password, "lee · editor of default")):
            await page.get_by_label("Password").fill(typed)
            await page.get_by_role("button", name="Sign in").click()
            await expect(page.get_by_text(outcome)).to_be_visible()
            await assert_accessible(page)
