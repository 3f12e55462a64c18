"""RFC 9309, by its sections."""

import time
from types import SimpleNamespace

import pytest

from sitewarden.access import Access
from sitewarden.detect import Capture
from sitewarden_crawler import robots
from sitewarden_crawler.courier import Forbidden
from sitewarden_crawler.fetch import FetchError
from tests.support.fetching import fetching
from tests.support.site import in_turn, raw, redirect, reply

ALL = "User-agent: *\n"
NO_A = ALL + "Disallow: /a\n"
MINUTE, HOUR = 60, 3600

# The file, the paths that it allows, and those that it forbids.
FILES = {
    "2.2.1 our group wins": ("User-agent: *\nDisallow: /\nUser-agent: SITEWARDEN\nDisallow: /a", "/b", "/a"),
    "2.2.1 even if empty": ("User-agent: *\nDisallow: /\nUser-agent: sitewarden", "/a", ""),
    "2.2.1 with a version": ("User-agent: Sitewarden/1.0\nDisallow: /a", "/b", "/a"),
    "2.2.1 part of our name": (
        f"User-agent: site\nUser-agent: warden\nUser-agent: s*\nDisallow: /\n{NO_A}",
        "/b",
        "/a",
    ),
    "2.2.1 a longer name": ("User-agent: sitewarden-news\nUser-agent: sitewarden2\nDisallow: /", "/a", ""),
    "2.2.1 groups merge": (f"{NO_A}User-agent: x\nDisallow: /b\n{ALL}Disallow: /c", "/b", "/a /c"),
    "2.2.1 a shared group": ("User-agent: sitewarden\n\nUser-agent: x\n\nDisallow: /a", "/b", "/a"),
    "2.2.1 an empty rule ends the names": (f"{ALL}Disallow:\nUser-agent: x\nDisallow: /", "/a", ""),
    "2.2.2 a rule outside a group": (f"Disallow: /b\n{NO_A}", "/b", "/a"),
    "2.2.2 longest match": (f"{ALL}Allow: /a\nDisallow: /a/b\nAllow: /a/b/c", "/a /a/b/c/d", "/a/b /a/bc"),
    "2.2.2 allow wins a tie": (f"{ALL}Disallow: /a\nAllow: /a", "/a", ""),
    "2.2.2 case counts": (NO_A, "/A /b/a", "/a /ab /a?b"),
    "2.2.2 the query counts": (f"{ALL}Disallow: /a?b=c", "/a /a?b=d", "/a?b=c&d"),
    "2.2.2 escapes": (f"{ALL}Disallow: /ツ\nDisallow: /%62az\nDisallow: /~", "/a", "/%E3%83%84 /%e3%83%84 /baz /%7E"),
    "2.2.2 an escaped slash": (f"{ALL}Disallow: /a%2fb", "/a/b", "/a%2Fb"),
    "2.2.2 a URL in the query": (f"{ALL}Disallow: /a?b=http://c", "/a?b=http", "/a?b=http://c /a?b=http%3A%2F%2Fc"),
    "2.2.2 an escaped one": (f"{ALL}Disallow: /a%2f?b=%2fc", "/a/?b=/c", "/a%2F?b=/c /a%2F?b=%2Fc"),
    "2.2.2 itself": (f"{ALL}Disallow: /", "/robots.txt", "/"),
    "2.2.3 wildcards": (f"{ALL}Disallow: /*.gif$\nDisallow: /a*b*c", "/x.gif?1 /acb", "/x/y.gif /a1b2c3"),
    "2.2.3 escaped wildcards": (f"{ALL}Disallow: /a-%2A\nDisallow: /b-%24", "/a-x /b-", "/a-* /b-$"),
    "2.2.3 many wildcards": (f"{ALL}Disallow: /{'*a' * 200}b", "/" + "a" * 2000, ""),
    "2.2.3 comments": ("User-agent: * # all\n# Disallow: /b\nDisallow: /a # no", "/b", "/a"),
    "2.2.4 other records": (f"{ALL}Sitemap: /s.xml\nNoindex: /b\nUser-agent: x\nDisallow: /a", "/b", "/a"),
    "2.2 line ends": ("User-agent: *\rDisallow: /a\r\nDisallow: /b\n", "/c", "/a /b"),
    "2.3 a byte-order mark": ("\ufeff" + NO_A, "/b", "/a"),
    "2.3 UTF-16": (NO_A.encode("utf-16"), "/b", "/a"),
    "2.3.1.5 junk": (b"<pre>\xff\x00\n" + NO_A.encode() + b"???\n useragent *\n Dissallow /b", "/c", "/a /b"),
    "misspellings": (f"{ALL}Disalow: /a\nDissalaw: /b\nDiasllow /c", "/d", "/a /b /c"),
    "2.5 rules at 500 KiB": ("#\n" * 256_000 + NO_A + "#\n" * 300_000 + "Disallow: /b", "/b", "/a"),
    "2.5 half a rule": (NO_A.ljust(robots.MAX_BYTES - 12, "\n") + "Disallow: /bcd", "/b", "/a"),
    "a delay is a rule": (f"{ALL}Crawl-delay: 0\nUser-agent: x\nDisallow: /", "/a", ""),
}


@pytest.fixture
async def allows():
    async def allows(url):
        try:
            await get(url)
        except Forbidden:
            return False
        return True

    async with fetching() as get:
        yield allows


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(ahead=0, monotonic=lambda: time.monotonic() + clock.ahead)
    monkeypatch.setattr(robots, "time", clock)
    return clock


@pytest.mark.parametrize(("text", "allowed", "forbidden"), FILES.values(), ids=FILES)
async def test_a_file_allows_and_forbids_what_the_standard_says(allows, site, text, allowed, forbidden):
    paths = [*allowed.split(), *forbidden.split()]
    site.pages = dict.fromkeys(paths, "A page") | {"/robots.txt": text}
    assert [path for path in paths if await allows(site.url(path))] == allowed.split()
    assert not set(site.paths) & set(forbidden.split())


@pytest.mark.parametrize("status", [400, 401, 403, 404, 410, 451])
async def test_a_4xx_means_no_rules(allows, site, status):
    site.pages = {"/robots.txt": reply(status, NO_A), "/a": "A"}
    assert await allows(site.url("/a"))


@pytest.mark.parametrize("trouble", [reply(500), reply(503), reply(429), raw(b"")], ids=[500, 503, 429, "hangs up"])
async def test_nothing_is_fetched_while_the_file_is_unreachable(allows, site, trouble):
    site.pages = {"/robots.txt": trouble, "/b": "B"}
    with pytest.raises(FetchError, match="while reading robots") as failure:
        await allows(site.url("/b"))
    assert (failure.value.transient, site.paths) == (True, [])
    site.pages["/robots.txt"] = NO_A
    assert await allows(site.url("/b"))


@pytest.mark.parametrize(("hops", "obeyed"), [(5, True), (6, False)])
async def test_five_redirects_are_followed_even_to_another_host(allows, sites, hops, obeyed):
    site, other = sites(), sites("127.0.0.2")
    site.pages = {"/robots.txt": redirect(other.url("/1")), "/a": "A"}
    other.pages = {f"/{hop}": redirect(f"/{hop + 1}") for hop in range(1, hops)} | {f"/{hops}": NO_A, "/a": "A"}
    assert await allows(site.url("/a")) is not obeyed
    assert await allows(other.url("/a"))


async def test_a_file_that_many_sites_redirect_to_is_asked_for_once(allows, sites):
    main, aliases = sites("127.0.0.2"), [sites() for _ in range(3)]
    main.pages["/robots.txt"] = NO_A
    for alias in aliases:
        alias.pages["/robots.txt"] = redirect(main.url("/robots.txt"))
    assert [await allows(site.url("/a")) for site in (*aliases, main)] == [False] * 4
    assert len(main.seen) == 1


async def test_a_file_behind_a_cookie_gate_is_read(allows, site):
    async def gated(request):
        return await (reply(body=NO_A) if request.cookies else redirect("/robots.txt", set_cookie="pass=1"))(request)

    site.pages["/robots.txt"] = gated
    assert not await allows(site.url("/a"))


@pytest.mark.parametrize(
    ("answer", "life"),
    [
        (reply(body=NO_A), 24 * HOUR),
        (reply(404), 24 * HOUR),
        (reply(cache_control="public, s-maxage=5, max-age=7200"), 2 * HOUR),
        (reply(cache_control="max-age=31536000"), 24 * HOUR),
        (reply(cache_control="max-age=0"), 10 * MINUTE),
        (reply(cache_control="No-Store"), 10 * MINUTE),
        (reply(date="Mon, 01 Jun 2020 09:00:00 GMT", expires="Mon, 01 Jun 2020 12:00:00 GMT"), 3 * HOUR),
        (reply(expires="0"), 10 * MINUTE),
    ],
)
async def test_a_copy_lasts_as_the_server_says_from_ten_minutes_to_a_day(allows, site, clock, answer, life):
    site.pages, counts = {"/robots.txt": answer, "/b": "B"}, []
    for clock.ahead in (0, life - MINUTE, life):
        await allows(site.url("/b"))
        counts.append(len(site.requests("/robots.txt")))
    assert counts == [1, 1, 2]


async def test_a_refusal_rests_on_a_copy_of_the_last_ten_minutes(allows, site, clock):
    site.pages, verdicts = {"/robots.txt": in_turn(NO_A, ALL), "/a": "A"}, []
    for clock.ahead in (0, 9 * MINUTE, 10 * MINUTE):
        verdicts.append(await allows(site.url("/a")))
    assert verdicts == [False, False, True]


def test_the_cache_is_bounded_and_keeps_what_is_in_use():
    rules, access = robots.Robots(Capture("", NO_A.encode())), Access()
    cache, urls = robots.RobotsCache(2 * rules.size), [f"http://{name}.example/" for name in "abc"]
    for url in urls:
        cache.put(url, access, rules)
        cache.get(urls[0], access)
    assert [cache.get(url, access) for url in urls] == [rules, None, rules]
