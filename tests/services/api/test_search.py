import pytest

from sitewarden.websites import WebsiteInput
from tests.support.browser import PHONE, assert_accessible, dashboard, expect
from tests.support.searching import Searching, numbered, page


@pytest.fixture
async def searchable(api, replica, crawling, sites, tmp_path):
    """Website 1 is public, and 2 is the same customer's and private."""
    public = {**numbered(12), "/fish": page("Fresh herring &lt;img src=x&gt; at the Café.", "Fish &lt;b&gt;market")}
    with Searching(crawling, tmp_path / "index") as searching:
        await searching.start()
        for pages, shown in ((public, True), ({"/secret": page("Salted herring from Zanzibar.")}, False)):
            site = sites()
            website = await api.backend.catalog.websites.add(1, WebsiteInput(url=site.url(), public_search=shown))
            await searching.add(site, pages, id=website.id)
        yield await replica(index=searching.index)


async def found(api, query, token=None):
    hits = await api("GET", "/search", params={"query": query}, token=token)
    return sorted(hit["link"].rpartition("/")[2] for hit in hits)


async def test_each_caller_finds_only_what_it_may_see_even_from_the_cache(searchable):
    other = (await searchable("POST", "/customers", {"name": "Another"}))["token"]
    for _ in range(2):
        assert await found(searchable, "herring", "admin-token") == ["fish", "secret"]
        assert await found(searchable, "herring") == await found(searchable, "herring", other) == ["fish"]
    await searchable("GET", "/search?query=herring", token="wrong", expect=401)
    await searchable("PATCH", "/websites/1", {"public_search": False})
    assert await found(searchable, "herring") == await found(searchable, "herring", other) == []
    await searchable("PATCH", "/websites/2", {"public_search": True})
    assert await found(searchable, "herring") == ["secret"]
    assert await found(searchable, "herring", "admin-token") == ["fish", "secret"]
    await searchable("DELETE", "/websites/1")
    assert await found(searchable, "herring", "admin-token") == ["secret"]


async def test_the_body_is_a_bare_array_and_the_rest_is_in_headers(searchable):
    first = await searchable.client.get("/api/v1/search?query=brth")
    hits = await first.json()
    assert [list(hit) for hit in hits] == [["title", "snippet", "link"]] * 10
    assert (first.headers["Sitewarden-Total"], first.headers["Sitewarden-Corrected-Query"]) == ("12", "berth")
    assert "Sitewarden-Partial" not in first.headers
    second = await searchable.client.session.get(first.links["next"]["url"])
    assert len({hit["link"] for hit in hits + await second.json()}) == 12
    assert "Link" not in second.headers


async def test_any_string_is_a_query_or_is_refused_with_its_cause(searchable, api):
    for odd in (
        "%00",
        "%ED%A0%80",
        "%FF",
        "%22",
        "+",
        "*:*",
        "a%0D%0Ab",
        "berth~9^(",
        "%F0%9F%90%9F",
        "%E5%A4%A9" * 150,
    ):
        reply = await searchable.client.get(f"/api/v1/search?query={odd}")
        assert (reply.status, type(await reply.json())) == (200, list), odd
    refused = {"": "query", "a" * 1001: "1000", "a+" * 40: "32", "site:%ED%A0%80": "site:", "a&offset=1000": "offset"}
    for query, cause in refused.items():
        assert cause in (await searchable("GET", f"/search?query={query}", expect=422))["detail"]
    assert "unavailable" in (await api("GET", "/search?query=a", expect=503))["detail"]


async def test_the_page_marks_matches_keeps_text_as_text_and_shows_a_stranger_the_public(searchable):
    async def shown(query):
        return await (await searchable.client.get("/search", params={"query": query})).text()

    text = await shown("herrings cafe")
    assert "Fresh <mark>herring</mark> &lt;img src=x&gt; at the <mark>Café</mark>." in text
    assert "Fish &lt;b&gt;market" in text
    assert "Timeline" not in text
    assert "No page matches" in await shown("zanzibar")
    assert "the limit is 32" in await shown("a " * 40)


@pytest.mark.slow
async def test_searching_in_a_browser(searchable):
    async with dashboard(searchable, color_scheme="dark", **PHONE) as browser:
        await browser.goto("/search")
        await assert_accessible(browser)
        await browser.keyboard.type("brth\n")
        await expect(browser.locator(".hits li")).to_have_count(10)
        await expect(browser.locator(".note")).to_contain_text("berth")
        await assert_accessible(browser)
        await browser.get_by_role("link", name="Next page").click()
        await expect(browser.locator(".hits li")).to_have_count(2)
        await browser.get_by_role("link", name="Timeline").first.click()
        await browser.wait_for_url("**/websites/1/pages/*")
