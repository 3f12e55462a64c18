from itertools import pairwise
from secrets import token_hex

import pytest

from sitewarden_crawler.traps import suspicion
from tests.support.site import html, reply

REAL = [f"/notice-{number}" for number in range(20)]
QUAYS = ("north", "south", "east", "west", "inner")


def loop(request):
    return ["more/"]


def calendar(request):
    month = int(request.query.get("year", 2027)) * 12 + int(request.query.get("month", 1)) - 1
    return [f"?year={other // 12}&month={other % 12 + 1}" for other in (month - 1, month + 1)]


def facets(request):
    chosen = request.query.getall("f", [])
    return ["?" + "&".join(f"f={one}" for one in (*chosen, more)) for more in "abcdefgh" if more not in chosen]


class Endless(dict):
    """Answers every path under /trap/ with the links that `lead_on` makes."""

    has_decoys = True

    def __init__(self, lead_on, say=lambda path: f"At {path[1:]}"):
        chain = {path: html(f"Notice {path[8:]}", following) for path, following in pairwise([*REAL, "/"])}
        super().__init__({"/": html("Home", "/trap/", REAL[0]), **chain})
        self._lead_on, self._say = lead_on, say

    def __contains__(self, path):
        is_refused = "no-such-page" in path and not self.has_decoys
        return (path.startswith("/trap/") and not is_refused) or super().__contains__(path)

    def __missing__(self, path):
        return lambda request: reply(body=html(self._say(path), *self._lead_on(request)))(request)


@pytest.mark.parametrize(
    ("lead_on", "name", "fetched"),
    [(loop, "repeating path", 3 + 5), (calendar, "endless calendar", 3 + 50), (facets, "filters", 9 + 100)],
)
async def test_a_trap_is_bounded_and_named_and_does_not_grow_from_run_to_run(crawling, site, lead_on, name, fetched):
    site.pages = Endless(lead_on)
    for _ in range(2):
        site.seen.clear()
        result = await crawling.check(site.url(), max_depth=100)
        [note] = result.run.notes
        assert (name in note.reason, result.run.status, result.changes) == (True, "succeeded", [])
        assert sum(path.startswith("/trap/") for path in site.paths) == fetched


async def test_real_pages_get_the_budget_before_a_trap(crawling_on_each, site):
    site.pages = Endless(facets)
    await crawling_on_each.check(site.url(), max_depth=100, max_pages=35)
    assert set(REAL) <= set(site.paths)
    assert len(site.paths) == 35


async def test_soft_404s_are_found_by_a_decoy_and_lead_no_further(crawling_on_each, site):
    site.pages = Endless(
        lambda request: [f"{word}-{token_hex(2)}" for word in ("cod", "eel", "dab")], "No {} here".format
    )
    result = await crawling_on_each.check(site.url(), max_depth=100, max_pages=100)
    assert ["soft 404s" in note.reason for note in result.run.notes] == [True]
    assert sum("no-such-page" in path for path in site.paths) == 1
    assert sum(path.startswith("/trap/") for path in site.paths) < 50
    assert set(REAL) <= set(site.paths)


async def test_a_soft_404_that_gets_content_is_a_change(crawling, site):
    dead = [f"/trap/{word}" for word in ("cod", "eel", "dab", "ray", "gar", "ide", "koi")]
    site.pages = Endless(lambda request: ["/"], "No {} here".format)
    site.pages["/"] = html("Home", *dead)
    await crawling.check(site.url(), max_depth=2)
    site.pages["/trap/koi"] = html("Koi may now be landed at the north quay", "/")
    result = await crawling.check(site.url(), max_depth=2)
    assert [change.urls for change in result.alerts] == [(site.url("/trap/koi"),)]


async def test_a_soft_404_can_become_the_start_page(crawling, site):
    site.pages = {"/koi": html("Nothing here")}
    await crawling.check(site.url("/koi"))
    page = await crawling.page(site.url("/koi"))
    await crawling.db.pages.swap_many([page.model_copy(update={"soft_404": True, "version": page.version + 1})])
    assert (await crawling.check(site.url("/koi"))).run.status == "succeeded"


async def test_copies_on_a_site_that_answers_404_are_no_soft_404s(crawling, site):
    paths = [f"/{word}" for word in ("cod", "eel", "dab", "ray", "gar", "ide", "koi")]
    site.pages = {"/": html("Home", *paths), **dict.fromkeys(paths, html("Closed season", "/"))}
    result = await crawling.check(site.url(), max_depth=2)
    run = result.run
    assert (run.status, run.notes, run.pages_processed, run.pages_alike) == ("succeeded", (), 8, 6)


class Sessions(dict):
    """Six pages, whose links carry a new id in each reply."""

    def __init__(self, spell):
        super().__init__({"/robots.txt": reply(404)})
        self.spell, self.texts = spell, {name: f"The {name} quay is open" for name in QUAYS}

    def __contains__(self, path):
        return True

    def __missing__(self, path):
        session = f"k3x9{token_hex(6)}"
        text = next((text for name, text in self.texts.items() if name in path), "Home")
        return html(text, *(self.spell.format(name=name, session=session) for name in self.texts))


@pytest.mark.parametrize(
    ("spell", "named"),
    [
        ("/{name}?visit={session}", "the parameter visit"),
        ("/index.php?u={session}&quay={name}", "the parameter u"),
        ("/({session})/{name}", "segment 1 of the path"),
    ],
)
async def test_session_ids_of_any_name_make_no_new_pages_and_hide_no_change(crawling, site, spell, named):
    site.pages = Sessions(spell)
    first = await crawling.check(site.url(), max_depth=10)
    assert [named in note.reason for note in first.run.notes] == [True]
    assert (first.run.pages_processed, len(site.paths)) == (6, 7)
    assert (await crawling.check(site.url(), max_depth=10)).alerts == []
    site.pages.texts["north"] = "The north quay is closed"
    third = await crawling.check(site.url(), max_depth=10)
    assert (third.run.pages_processed, [change.new for change in third.alerts]) == (6, ["The north quay is closed"])


async def test_a_random_offer_does_not_merge_the_products_of_a_catalogue(crawling, site):
    products = [f"/product?id=k3x9a7b2c{number}" for number in range(5)]

    def home(request):
        offer = f"k3x9{token_hex(6)}"
        return reply(body=html("Home", "/all", f"/offer?id={offer}", f"/basket?id={offer}"))(request)

    site.pages = {"/": home, "/all": html("All", *products), **{path: html(f"Rope {path[-1]}") for path in products}}
    await crawling.check(site.url(), max_depth=2)
    assert set(products) <= set(site.paths)


async def test_an_id_that_stays_or_chooses_the_page_is_no_session(crawling, site):
    paths = [f"/{name}?fleet={fleet}" for name in QUAYS for fleet in ("k3x9a7b2c4", "m8q1z5w6e3")]
    site.pages = {"/": html("Home", *paths), **{path: html(f"Boats at {path[1:]}") for path in paths}}
    result = await crawling.check(site.url(), max_depth=2)
    assert (result.run.notes, result.run.pages_processed) == ((), 11)


@pytest.mark.parametrize(
    ("lead_on", "name", "most"),
    [
        (lambda request: [f"/trap/?t=k3x9{token_hex(6)}"], "session ids", 22),
        (lambda request: [f"/trap/?page={int(request.query.get('page', 1)) + 1}"], "endless copies", 108),
    ],
)
async def test_one_page_that_links_to_itself_anew_is_bounded(crawling, site, lead_on, name, most):
    site.pages = Endless(lead_on, lambda path: "No more notices")
    site.pages.has_decoys = False
    site.pages["/"] = html("Home", "/trap/", "/trap/?page=300", "/trap/?page=600")
    result = await crawling.check(site.url(), max_depth=100)
    assert [name in note.reason for note in result.run.notes] == [True]
    assert len(site.paths) <= most


@pytest.mark.parametrize(
    ("url", "parent"),
    [
        ("/reports/2026-05-12.html", "/reports/"),
        ("/2026/05/dredging", "/2026/04/regatta"),
        ("/2011/11/11/", "/"),
        ("/berth/202", "/berth/201"),
        ("/topic?f=1&t=2&start=20", "/topic?f=1&t=2"),
        ("/index.php?view=article&id=8", "/index.php?view=article&id=7"),
        ("/shop?colour=red&size=m", "/shop"),
        ("/a/a/about", "/"),
        ("/product/123405", "/product/123411"),
        ("/2026/05/12/102.html", "/2026/05/12/101.html"),
        ("/2026/05/page/3", "/2026/05/page/2"),
        ("/index.php?module=news&id=12", "/index.php?module=news"),
        ("/shop.php?cat_id=3&product_id=55", "/shop.php?cat_id=3"),
    ],
)
def test_ordinary_links_are_not_suspected(url, parent):
    assert suspicion(f"https://harbour.example{url}", f"https://harbour.example{parent}", "") == ""


@pytest.mark.parametrize("shape", ["/cal/2027/1/{}", "/cal/2027/10/{}", "/cal/2027010{}", "/?date=2027-01-0{}"])
def test_the_next_day_of_a_calendar_is_suspected(shape):
    parent, url = (f"https://harbour.example{shape.format(day)}" for day in (5, 6))
    assert "calendar" in suspicion(url, parent, "")
