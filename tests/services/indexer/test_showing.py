from itertools import count

import pytest
from aiohttp import web

from tests.support.searching import page
from tests.support.site import reply

DRAFT = page("A draft timetable.")
AS_A_STRANGER = {"websites": (), "public": (1,)}


def with_meta(content):
    return DRAFT.replace("<title>", f'<meta name="ROBOTS" content="{content}"><title>')


@pytest.mark.parametrize(
    "unlisted", [with_meta("NoIndex, follow"), reply(body=DRAFT, x_robots_tag="noindex")], ids=["meta", "header"]
)
async def test_a_page_is_only_its_own_customers_to_find_for_as_long_as_it_says_noindex(searching, site, unlisted):
    await searching.add(site, {"/a": DRAFT})
    assert await searching.find("timetable", **AS_A_STRANGER) == ["/a"]
    await searching.add(site, {"/a": unlisted})
    assert await searching.find("timetable", public=(1,)) == ["/a"]
    for query in ("timetable", "timetabel"):
        results = await searching.search(query, **AS_A_STRANGER)
        assert (results.hits, results.total, results.corrected) == ([], 0, False)
    await searching.add(site, {"/a": DRAFT})
    assert await searching.find("timetable", **AS_A_STRANGER) == ["/a"]


async def test_a_page_that_says_noindex_does_not_hide_its_copy(searching, site):
    await searching.add(site, {"/print": with_meta("noindex"), "/web": DRAFT})
    assert await searching.find("timetable", **AS_A_STRANGER) == await searching.find("timetable") == ["/web"]


@pytest.mark.parametrize("name", ["PHPSESSID", "ticket"])
async def test_a_link_does_not_hold_the_crawlers_session(searching, site, name):
    visits = count(100)

    async def start(request):
        session = f"{name}=a1b2c3d4e{next(visits)}f"
        pages = {f"/fish?id={fish}&{session}": page(fish) for fish in ("herring", "haddock")}
        site.pages |= pages
        return web.Response(text=page("Welcome.", links=[(path, "more") for path in pages]), content_type="text/html")

    await searching.add(site, {"/": start})
    assert await searching.find("herring") == ["/fish?id=herring"]


async def test_a_snippet_does_not_run_on_into_the_navigation(searching, site):
    await searching.add(site, {"/a": page("Herring today", around="<nav>Home</nav><footer>Imprint</footer>")})
    snippets = [(await searching.search(query)).hits[0].snippet for query in ("herring", "home", '"today home"')]
    assert snippets == ["Herring today", "Home · Imprint", "Herring today · Home · Imprint"]
