"""The dashboard of a real installation, in Chromium."""

import asyncio
import re
import signal
from html import escape
from xml.etree import ElementTree

import pytest

from sitewarden_api import dashboard as pages
from sitewarden_api import sign_in_link
from tests.support.browser import assert_accessible, dashboard, expect
from tests.support.processes import Process, wait_for
from tests.support.site import html, reply
from tests.support.steps import STEPS, filled, shape


@pytest.fixture
def printed_link(tmp_path):
    serve = Process(tmp_path / "serve.log", "serve", settings={"SITEWARDEN_ALLOW_NETWORKS": "127.0.0.0/8"})
    try:
        yield wait_for(lambda: re.search(r"open (\S+)\n", serve.log.with_suffix(".out").read_text()))[1]
    finally:
        serve.stop(signal.SIGKILL)


@pytest.fixture
def fleet_link(fleet):
    return sign_in_link(fleet.processes[0].url, "admin-token")


@pytest.fixture(params=["printed", pytest.param("fleet", marks=pytest.mark.slow)])
def link(request):
    return request.getfixturevalue(f"{request.param}_link")


def notices(hours, motto):
    return html(f'The office is open {hours}.</p><p class="motto">{motto}')


async def test_from_the_first_sign_in_to_a_reviewed_change_and_a_silenced_one(link, site):
    released = []

    async def held(request):
        while not released:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return await reply(body=notices("on weekdays", "Mend your nets while the tide is out."))(request)

    async def follow(name, heading):
        await page.get_by_role("link", name=name, exact=True).first.click()
        await expect(page.get_by_role("heading", name=heading).first).to_be_visible()

    async def crawl_now(runs):
        await follow("Websites", "Websites")
        await page.locator("tbody a.title").click()
        await page.get_by_role("button", name="Crawl now").click()
        await expect(page.get_by_role("img", name=f"{runs} of the last {runs} runs succeeded")).to_be_visible()

    site.pages["/"] = held
    async with dashboard(link.partition("/sign-in")[0], None) as page:
        changes = page.get_by_role("article")
        await page.goto(link)
        await expect(page.get_by_role("heading", name="Watch your first website")).to_be_visible()
        await assert_accessible(page)
        await page.get_by_label("Address", exact=True).fill(site.url())
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("heading", name="Recording how it stands")).to_be_visible()
        released.append(True)
        await expect(page.locator("#announcer")).to_contain_text("The first check is done.")
        await assert_accessible(page)

        site.pages["/"] = notices("on Saturdays", "Mend your nets while the tide is out.")
        await crawl_now(2)
        await assert_accessible(page)
        await follow("Inbox", "Inbox")
        await assert_accessible(page)
        await follow("Text changed", "What changed")
        await expect(page.locator("del, ins")).to_have_text(["weekdays", "Saturdays"])
        await assert_accessible(page)
        await page.get_by_role("button", name="Acknowledge").click()
        await expect(page.get_by_role("button", name="Put back in the inbox")).to_be_visible()
        await follow("Inbox", "You are all caught up")

        site.pages["/"] = notices("on Saturdays", "Any harbour will do in a storm.")
        await crawl_now(3)
        await follow("Inbox", "Inbox")
        await expect(changes).to_contain_text(["storm"])
        await follow("This is noise", "The narrowest rule")
        await expect(page.locator("code.rule")).to_contain_text("p.motto")
        await assert_accessible(page)
        await page.get_by_role("button", name="Apply this rule").click()
        await expect(page.locator(".toast")).to_be_visible()
        await assert_accessible(page)

        site.pages["/"] = notices("by appointment", "A calm sea never made a good sailor.")
        await crawl_now(4)
        await follow("Noise", "Suppressed")
        await expect(page.locator("main")).to_contain_text("good sailor")
        await assert_accessible(page)
        await follow("Inbox", "Inbox")
        await expect(changes).to_have_count(1)
        await expect(changes.locator("ins")).to_have_text("by appointment")
        await expect(changes).not_to_contain_text("sailor")


def markup(where):
    """It leaves an attribute, a title and a field. It is short enough for a tag."""
    return f"\"'></title></textarea><x-x x-x>{where}"


NAME, TAG, TITLE, TEXT, FILE, SCRIPT, TARGET = map(markup, ["name", "tag", "title", "text", "file", "script", "target"])
# An address may be shown as a browser would send it.
SPELLINGS = str.maketrans({"<": "(<|%3C)", ">": "(>|%3E)", '"': '("|%22)', "'": "('|%27)", " ": "( |%20)"})
WEBSITE, PAGE = "/websites/{website}", "/websites/{website}/pages/{page}"
MUST_SHOW = {
    "/": [NAME, TAG, TITLE, TEXT, FILE, SCRIPT, TARGET],
    "/?view=split": [TITLE, TEXT, SCRIPT, TARGET],
    "/changes/{change}": [NAME, TEXT, FILE],
    "/changes/{change}/rule": [NAME, TEXT],
    "/changes/{title_change}": [TITLE],
    "/changes/{title_change}/rule": [TITLE],
    "/changes/{script_change}": [SCRIPT],
    "/changes/{script_change}/rule": [SCRIPT],
    "/changes/{form_change}": [TARGET],
    "/changes/{form_change}/rule": [TARGET],
    "/websites": [NAME, TAG, FILE],
    "/runs": [NAME],
    "/runs/{run}": [NAME],
    "/feeds": [NAME],
    "/search?query=berth": [TITLE, FILE],
    "/channels": [NAME],
    "/deliveries": [NAME],
    "/originals/{original}": [NAME],
    "/snapshots/{snapshot}/diff?against={older}": [TITLE, TEXT],
    "/snapshots/{snapshot}/pick?selector=p": [TEXT, FILE],
    WEBSITE: [NAME, TAG, FILE],
    f"{WEBSITE}/settings": [NAME, TAG],
    f"{WEBSITE}/noise": [NAME, TEXT],
    f"{WEBSITE}/pages": [FILE],
    f"{WEBSITE}/inventory": [SCRIPT, TARGET],
    f"{WEBSITE}/records": [TITLE, FILE],
    PAGE: [NAME, FILE],
    f"{PAGE}/numbers": ["x-x>text"],  # Only the last words name a number.
}
NOT_PAGES = re.compile(r"(/export|/download|/warc|\.csv|\.yaml|/body|/screenshot|{new_letter})$")


def hostile_page(version):
    """The markup is escaped here, as on a site that shows it as text."""
    head = f'<script src="https://cdn{version}.example/{escape(SCRIPT)}"></script>'
    form = f'<form method=post action="https://pay{version}.example/{escape(TARGET)}"><input name=card></form>'
    age = ("old", "new")[version - 1]
    text = f"A berth, {escape(TEXT)} costs €{version}0.00 a night.</p>{form}<p class=motto>{escape(TEXT)} {age}"
    return html(text, title=f"{escape(TITLE)} {age}", head=head)


def crawl_markup(embedded, site):
    """The ids for the examples of pages."""
    api = embedded.api

    def first(path):
        return wait_for(lambda: api("GET", path)["items"])[0]

    website = embedded.watch(site.url(f"/{FILE}"), name=NAME, tags=[TAG], mute=[".motto"], extract={"title": "title"})
    at = f"/websites/{website}"
    url = api("GET", at)["url"]
    api("PATCH", f"/channels/{embedded.channel['id']}", {"name": NAME})
    for version in (1, 2):
        site.pages[url.removeprefix(site.origin)] = hostile_page(version)
        run = embedded.crawl(website)
    page = first(f"{at}/pages")["key"]
    newer, older = (one["id"] for one in api("GET", f"{at}/pages/{page}/snapshots")["items"])
    kinds = {
        "change": "text_changed",
        "title_change": "title_changed",
        "script_change": "external_script_added",
        "form_change": "form_action_changed",
    }
    first("/deliveries")
    wait_for(lambda: embedded.search("berth"))
    return {name: first(f"/changes?type={kind}&min_severity=low")["id"] for name, kind in kinds.items()} | {
        "website": website,
        "run": run["crawl_run_id"],
        "page": page,
        "snapshot": newer,
        "older": older,
        "url": url.replace("%", "%25"),
        "tag": TAG,
        "channel": embedded.channel["id"],
        "feed_url": api("POST", "/feeds", {"website_id": website})["url"],
        "original": api("POST", "/originals", {"name": NAME, "text": " ".join([TEXT, *map(str, range(60))])})["id"],
        "user": api("POST", "/users", {"name": "ada"})["id"],
        "customer": api("POST", "/customers", {"name": NAME})["id"],
        "queue": "jobs",
    }


async def test_markup_shows_as_text_on_every_page(embedded, site):
    things = await asyncio.to_thread(crawl_markup, embedded, site)
    examples = [step.path for step in STEPS if step.method == "GET" and not step.prefix]
    assert {shape("GET", path) for path in examples} >= {
        shape(page.method, page.path) for page in pages.PAGES if page.method == "GET"
    }

    missing = []
    async with dashboard(embedded.processes[0].url) as page:
        for path in dict.fromkeys([*MUST_SHOW, *examples]):
            if NOT_PAGES.search(path):
                continue
            assert (await page.goto(filled(path, things))).ok, path
            assert await page.locator("x-x, [x-x]").count() == 0, path
            text = await page.locator("body").text_content()
            wanted = MUST_SHOW.get(path, ())
            missing += [(path, each) for each in wanted if not re.search(each.translate(SPELLINGS), text)]
        assert missing == []

        feed = ElementTree.fromstring(await (await page.request.get(things["feed_url"])).body())
        assert NAME in feed.findtext("{*}title")
        await page.goto("about:blank")
        await page.set_content("".join(entry.text for entry in feed.iterfind("{*}entry/{*}content")))
        assert await page.locator("x-x, [x-x]").count() == 0
        await expect(page.locator("body")).to_contain_text(TEXT)
