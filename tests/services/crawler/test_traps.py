import pytest

from sitewarden_crawler.traps import suspicion
from tests.support.site import html, reply

REAL = [f"/notice-{number}" for number in range(20)]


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

    def __init__(self, lead_on):
        chain = dict(zip(REAL, [html("Notice", following) for following in [*REAL[1:], "/"]], strict=True))
        super().__init__({"/": html("Home", "/trap/", REAL[0]), **chain})
        self._lead_on = lead_on

    def __contains__(self, path):
        return path.startswith("/trap/") or super().__contains__(path)

    def __missing__(self, path):
        return lambda request: reply(body=html(f"At {path}", *self._lead_on(request)))(request)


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
    ],
)
def test_ordinary_links_are_not_suspected(url, parent):
    assert suspicion(f"https://harbour.example{url}", f"https://harbour.example{parent}", "") == ""
