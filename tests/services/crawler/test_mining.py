"""Reproductions of originals, and PageRank in the frontier."""

import time

import pytest

from sitewarden.clock import utc_now
from sitewarden.crawldb.records.originals import Original
from sitewarden.messages import RunStatus
from sitewarden.mining.originals import screening
from sitewarden.page_keys import page_key
from sitewarden_crawler import chores
from tests.support.mining import ESSAY, article, prose
from tests.support.site import html, redirect, reply
from tests.support.waiting import until

COPY = f"{prose(1, 80)}\n{ESSAY.replace('tobacco', '<b>ci</b>gars').replace('keeper', 'KEЕPER')}\n{prose(2, 80)}"


@pytest.fixture(autouse=True)
def _prompt_chores(monkeypatch):
    monkeypatch.setattr(chores, "POLL_SECONDS", 0.05)


async def register(db, *urls, customer_id=1):
    facts = {"name": "The keeper", "words": 112, "excerpt": "", "created_at": utc_now()}
    await db.originals.add(
        original := Original(id=f"o{time.time()}", customer_id=customer_id, urls=urls, **facts), ESSAY
    )
    return original


def reproduced(result):
    return [change for change in result.changes if change.type == "original_reproduced"]


async def test_a_first_crawl_tells_of_a_copy_once_and_never_of_the_originals_own_page(crawling_on_each, site, sites):
    crawling, db, thief = crawling_on_each, crawling_on_each.db, sites()
    canonical = f'<link rel=canonical href="{site.url("/own/")}">'
    site.pages |= {"/": html("Index", "/own/index.html", "/old", "/print", "/copy"), "/old": redirect("/own/")}
    site.pages |= {"/own/": article(ESSAY), "/own/index.html": article(ESSAY, "Home")}
    site.pages |= {"/print": article(ESSAY, "Print", canonical), "/copy": article(COPY)}
    original = await register(db, site.url("/own"))
    await register(db, customer_id=2)

    (change,) = (await crawling.check(site.url(), max_depth=1)).alerts
    assert (change.type, change.severity, change.urls) == ("original_reproduced", "medium", (site.url("/copy"),))
    assert change.reason == "The page reproduces 99% of “The keeper” (111 words)."
    assert change.new == ESSAY.replace("tobacco", "cigars").replace("keeper", "KEЕPER")[:-1]
    assert [event.changes for event in await crawling.published()] == [(change.public(),)]

    site.pages["/copy"] = article(COPY.replace("gannet", "puffin"))
    assert (await crawling.check(site.url(), max_depth=1)).types == ["text_changed"]
    (found,) = await db.originals.reproductions(original.id, None, 9)
    assert (found.words, found.passages[0].original[:10], found.gone_at) == (110, "The keeper", None)

    site.pages["/copy"] = article(prose(1, 80))
    assert not reproduced(await crawling.check(site.url(), max_depth=1))
    assert await db.originals.count_reproductions([original.id]) == {}
    site.pages["/copy"] = article(COPY)
    assert not reproduced(await crawling.check(site.url(), max_depth=1))
    assert await db.originals.count_reproductions([original.id]) == {original.id: 1}

    thief.pages["/"] = article(ESSAY, head=canonical)
    assert len(reproduced(await crawling.check(thief.url(), id=2))) == 1


async def test_a_page_that_gains_a_copy_later_is_told_of(crawling, site):
    await register(crawling.db)
    site.pages["/"] = reply(body=prose(1, 80), content_type="text/plain")
    assert (await crawling.check(site.url())).alerts == []
    site.pages["/"] = reply(body=f"{prose(1, 80)}\n{ESSAY}", content_type="text/plain")
    assert len(reproduced(await crawling.check(site.url()))) == 1


async def test_stored_pages_are_searched_for_a_new_original_without_a_request(crawling_on_each, site, monkeypatch):
    crawling, db = crawling_on_each, crawling_on_each.db
    monkeypatch.setattr(chores, "STINT_SECONDS", 0)
    monkeypatch.setattr("sitewarden.mining.corpus.PAGES_AT_ONCE", 2)
    copies = {f"/{n}": article(f"{prose(n, 300)}\n{ESSAY}") for n in range(5)}
    site.pages |= {"/": html("Index", *copies), **copies}
    await crawling.add_crawler()
    await crawling.add_crawler()
    first = await crawling.check(site.url(), max_depth=1)
    requests, original = len(site.seen), await register(db)

    for _ in range(2):
        await db.originals.chores.ask([1, 7], time.time())

        async def all_found():
            return await db.originals.count_reproductions([original.id]) == {original.id: 5}

        await until(all_found)
    await until(lambda: crawling.events)
    (change,) = (await crawling.result(first.run)).alerts
    assert (change.type, change.url_count, len(site.seen)) == ("original_reproduced", 5, requests)
    assert (await crawling.check(site.url(), max_depth=1)).alerts == []
    assert [(event.final, event.changes) for event in await crawling.published()] == [(True, (change.public(),))]


async def test_a_command_searches_all_pages_beside_a_run_and_after_a_crawler_that_died(crawling, site, monkeypatch):
    db = crawling.db
    monkeypatch.setattr(chores, "BATCH_LANDS_SECONDS", 0.2)
    monkeypatch.setattr(chores, "STINT_SECONDS", 0)
    monkeypatch.setattr("sitewarden.mining.corpus.PAGES_AT_ONCE", 1)
    site.pages |= {"/": html(f"{prose(1, 300)} {ESSAY}", "/copy"), "/copy": article(COPY)}
    run = (await crawling.check(site.url(), max_depth=1)).run
    assert await db.runs.update(run, lambda run: run.model_copy(update={"status": RunStatus.RUNNING}))
    original = await register(db)
    await db.originals.chores.ask([1], time.time())
    assert await db.originals.chores.claim(time.time(), time.time() + 9999)
    await chores.screen_now(db, 1)
    assert await db.originals.count_reproductions([original.id]) == {original.id: 2}


async def test_no_page_is_read_for_a_customer_without_originals_or_when_it_is_unchanged(crawling, site, monkeypatch):
    screened, read = [], screening.screened_text
    monkeypatch.setattr(screening, "screened_text", lambda *given: screened.append(given) or read(*given))
    await register(crawling.db, customer_id=2)
    site.pages["/"] = article(COPY)
    await crawling.check(site.url())
    await register(crawling.db)
    await crawling.check(site.url())
    assert screened == []
    site.pages["/"] = article(f"{COPY} More.")
    await crawling.check(site.url())
    assert len(screened) == 1


async def test_a_website_is_ranked_unasked_and_a_budget_then_goes_to_its_highest_ranks(crawling_on_each, site):
    crawling, db = crawling_on_each, crawling_on_each.db
    # The start page links to all alike. Only the second level, which the budget never reaches, favours the last.
    tops = [f"/top{n}" for n in range(6)]
    site.pages["/"] = html("Index", *tops)
    for n, top in enumerate(tops):
        site.pages |= {top: html(prose(n, 60), f"/deep{n}"), f"/deep{n}": html(prose(10 + n, 60), *tops[n:][-3:][::-1])}
    site.pages["/deep0"] = html(prose(10, 60), "/top4", "/top5")
    await crawling.check(site.url(), max_depth=2, concurrency=1)
    assert site.paths[:4] == ["/", *tops[:3]]
    first = await until(lambda: db.ranks.ranking(1))
    ranks = await db.ranks.get_many(1, [page_key(site.url(top)) for top in tops])
    assert sorted(tops, key=lambda top: -ranks[page_key(site.url(top))])[:3] == ["/top5", "/top4", "/top3"]

    site.seen.clear()
    await crawling.check(site.url(), max_depth=2, max_pages=4, concurrency=1)
    assert site.paths == ["/", "/top5", "/top4", "/top3"]
    assert await db.ranks.chores.claim(time.time() + 9999, 0) is None

    site.pages["/top0"] = html(prose(0, 60), "/deep0", "/top1")
    await crawling.check(site.url(), max_depth=2)

    async def ranked_again():
        return (await db.ranks.ranking(1)).links == first.links + 1

    await until(ranked_again)


async def test_a_website_of_one_page_is_not_ranked(crawling, site):
    site.pages["/"] = html("Alone", "/other")
    await crawling.check(site.url())
    assert (await crawling.db.ranks.chores.claim(time.time() + 9999, 0), await crawling.db.ranks.ranking(1)) == (
        None,
    ) * 2
