import random

import pytest

from tests.support.site import html, redirect, reply
from tests.support.waiting import until


def article(seed, edit=""):
    draw = random.Random(seed)
    return ". ".join(" ".join(f"w{draw.randrange(5000)}" for _ in range(8)) for _ in range(150)) + f". {edit}"


async def test_each_seed_has_its_own_site_and_one_that_is_down_spoils_no_other(crawling_on_each, sites):
    one, two, other = sites("127.0.0.2"), sites("127.0.0.3"), sites("127.0.0.4")
    one.pages = {"/": html("One", "/a", other.url()), "/a": html("A")}
    two.pages = {"/": html("Two", "/b"), "/b": html("B"), "/c": html("C")}
    seeds = (two.url(), two.url("/c"), one.url())
    run = (await crawling_on_each.check(one.url("/gone"), seeds=seeds, max_depth=1)).run
    assert (run.status, run.pages_processed, run.pages_failed, run.job.seeds) == ("partial", 5, 1, ())
    assert (sorted(one.paths), sorted(two.paths), other.seen) == (["/", "/a", "/gone"], ["/", "/b", "/c"], [])


async def test_a_run_fails_if_no_seed_can_be_read(crawling, site):
    run = (await crawling.check(site.url("/a"), seeds=(site.url("/b"),))).run
    assert (run.status, "none of the seeds" in run.error, "404" in run.error) == ("failed", True, True)


async def test_seeds_get_the_budget_in_their_order_and_before_any_link(crawling_on_each, sites):
    quick, slow, last = sites("127.0.0.4"), sites("127.0.0.3"), sites("127.0.0.2")
    quick.pages = {"/": html("Quick", "/a", "/b"), "/a": html("A"), "/b": html("B")}
    slow.pages = last.pages = {"/": html("Slow")}
    await crawling_on_each.add_crawler(domains_at_once=1)
    seeds = (slow.url(), last.url(), quick.url())
    run = (await crawling_on_each.check(quick.url(), seeds=seeds, max_depth=1, max_pages=2)).run
    assert (quick.paths, slow.paths, last.seen) == (["/"], ["/"], [])
    assert (run.status, run.pages_processed, run.pages_skipped) == ("succeeded", 2, 3)


async def test_a_shorter_way_to_a_page_leads_deeper_and_fetches_nothing_twice(crawling_on_each, site):
    site.pages = {"/": html("Home", "/a"), "/a": html("A", "/b"), "/b": html("B", "/c"), "/c": html("C", "/d")}
    await crawling_on_each.check(site.url(), max_depth=3)
    site.pages |= {"/": html("Home", "/a", "/new"), "/new": html("New", "/c"), "/d": html("D")}
    site.seen.clear()
    run = (await crawling_on_each.check(site.url(), max_depth=3)).run
    assert ([path for path in site.paths if path != "/"], run.pages_processed) == (["/a", "/b", "/c", "/new", "/d"], 6)


async def test_no_link_of_a_huge_page_is_lost(crawling, site):
    site.pages = {"/": html("Home", *(f"/{number}" for number in range(4500)))}
    run = (await crawling.check(site.url(), max_depth=1, max_pages=3)).run
    assert (sorted(site.paths), run.pages_discovered) == (["/", "/0", "/1"], 4501)


async def test_the_open_web_is_crawled_within_one_budget(crawling_on_each, sites):
    web = [sites(f"127.0.0.{number}") for number in range(2, 8)]
    for site in web:
        paths = [f"/{number}" for number in range(20)]
        site.pages = {path: html(f"{site.port} {path[1:]}") for path in paths}
        site.pages["/"] = html(site.port, *paths, *(other.url() for other in web))
    run = (await crawling_on_each.check(web[0].url(), scope="web", max_depth=5, max_pages=60)).run
    assert (run.pages_processed, sum(len(site.paths) for site in web)) == (60, 60)
    assert all(site.paths for site in web)


async def test_patterns_choose_the_links_and_an_excluded_page_is_not_reached_by_a_redirect(crawling, site):
    paths = ["/docs/a", "/docs/moved", "/docs/away", "/docs/old/b", "/blog/c"]
    site.pages = {"/": html("Home", *paths), **{path: html(path[1:]) for path in (*paths, "/en/moved")}}
    site.pages |= {"/docs/moved": redirect("/en/moved"), "/docs/away": redirect("/docs/old/b")}
    await crawling.check(site.url(), max_depth=2, include=("/docs/",), exclude=("/old/",))
    assert sorted(site.paths) == ["/", "/docs/a", "/docs/away", "/docs/moved", "/en/moved"]


async def test_a_link_with_more_rank_gets_the_budget_first(crawling_on_each, site):
    site.pages = {
        "/": html("Home", "/a", "/b", "/c"),
        **{f"/{name}": html(name, f"/{name}1", f"/{name}2", "/popular") for name in "abc"},
        "/popular": html("Tide tables"),
    }
    await crawling_on_each.check(site.url(), max_depth=2, max_pages=5)
    assert site.paths[4:] == ["/popular"]


async def test_a_page_that_changed_lately_goes_before_its_equals(crawling_on_each, site):
    paths = [f"/{name}" for name in "abcdef"]
    site.pages = {"/": html("Home", *paths), **{path: html(f"Berth {path[1:]} is free") for path in paths}}
    await crawling_on_each.check(site.url(), max_depth=1)
    site.pages["/e"] = html("Berth e is taken")
    await crawling_on_each.check(site.url(), max_depth=1)
    site.seen.clear()
    await crawling_on_each.check(site.url(), max_depth=1, concurrency=1)
    assert site.paths == ["/", "/e", "/a", "/b", "/c", "/d", "/f"]


@pytest.fixture
def mirrored(site):
    site.pages = {
        "/": html("Home", "/report", "/print", "/news"),
        "/report": html(article(1)),
        "/print": html(article(1, "Printed for members"), "/behind-print"),
        "/news": html(article(2), "/deep"),
        "/deep": html("Deep", "/deeper"),
        "/deeper": html("Deeper"),
        "/behind-print": html("Behind"),
    }
    return site


async def test_what_lies_behind_a_near_duplicate_goes_last(crawling_on_each, mirrored):
    run = (await crawling_on_each.check(mirrored.url(), max_depth=5)).run
    assert (mirrored.paths[-3:], run.pages_alike) == (["/deep", "/deeper", "/behind-print"], 1)
    report, printed = [await crawling_on_each.page(mirrored.url(path)) for path in ("/report", "/print")]
    assert (report.resembles, printed.resembles, printed.is_copy) == (None, report.key, False)


async def test_a_change_on_a_near_duplicate_is_reported_even_with_no_budget_to_spare(crawling, mirrored):
    await crawling.check(mirrored.url(), max_depth=1, max_pages=4)
    mirrored.pages["/print"] = html(article(1, "Printed for everyone"), "/behind-print")
    result = await crawling.check(mirrored.url(), max_depth=5, max_pages=4)
    assert [change.urls for change in result.alerts] == [(mirrored.url("/print"),)]


async def test_identical_pages_share_a_body_and_each_reports_its_own_change(crawling_on_each, site):
    site.pages = {"/": html("Home", "/a", "/b"), "/a": html("The ferry runs"), "/b": html("The ferry runs")}
    await crawling_on_each.check(site.url(), max_depth=1)
    first, second = [await crawling_on_each.page(site.url(path)) for path in ("/a", "/b")]
    assert (first.resembles, second.resembles, second.is_copy) == (None, first.key, True)
    assert first.body_ids == second.body_ids
    site.pages["/b"] = html("The ferry is laid up")
    result = await crawling_on_each.check(site.url(), max_depth=1)
    assert ([change.urls for change in result.alerts], result.run.pages_alike) == ([(site.url("/b"),)], 0)


async def test_a_page_that_is_empty_without_scripts_gets_a_hint_at_each_check(crawling, site):
    site.pages = {"/": reply(body='<title>App</title><div id="root"></div><script src="/app.js"></script>')}
    for _ in range(2):
        assert ["--render" in note.reason for note in (await crawling.check(site.url())).run.notes] == [True]


async def test_stored_bodies_are_read_for_many_pages_at_once(crawling, site, monkeypatch):
    paths = [f"/{number}" for number in range(60)]
    for token in ("a", "b"):
        site.pages = {"/": html("Home", *paths), **{p: html(f"Berth {p[1:]}<!-- {token} -->") for p in paths}}
        reads, bodies = [], crawling.db.snapshots.bodies
        monkeypatch.setattr(crawling.db.snapshots, "bodies", lambda ids, r=reads, b=bodies: r.append(ids) or b(ids))
        result = await crawling.check(site.url(), max_depth=1)
    assert (result.alerts, result.run.notes, 0 < len(reads) < 10) == ([], (), True)


@pytest.mark.parametrize("batch_seconds", [1, pytest.param(5, marks=pytest.mark.slow)])
async def test_a_long_crawl_does_not_hold_up_a_small_website_on_its_domain(crawling, site, batch_seconds):
    paths = [f"/{number}" for number in range(600)]
    site.pages = {"/": html("Home", *paths), **{path: html(path[1:]) for path in paths}, "/price": html("12 EUR")}
    await crawling.add_crawler(batch_seconds=batch_seconds)
    long = await crawling.start(site.url(), max_depth=1, rate=10)

    async def under_way():
        return len(site.paths) > 3

    await until(under_way)
    assert (await crawling.check(site.url("/price"), id=2)).run.status == "succeeded"
    assert ((await crawling.db.runs.get(long.crawl_run_id)).status, len(site.paths) < 150) == ("running", True)
