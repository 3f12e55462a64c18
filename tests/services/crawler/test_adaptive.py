import time
from statistics import median

import pytest

from bench.revisits import compare
from sitewarden.clock import utc_now
from sitewarden_crawler.revisits import FIRST, HOUR, LONGEST, SHORTEST, WEEK, interval, observed
from tests.support.records import a_website
from tests.support.site import html, reply


@pytest.fixture
async def watching(crawling_on_each, site):
    """An adaptive website that has had its first run."""
    crawling = crawling_on_each
    site.pages = {"/": html("Home", "/a", "/b"), "/a": html("Berth a is free"), "/b": html("Berth b is free")}
    await crawling.add_crawler()

    class Watching:
        page = staticmethod(lambda path: crawling.page(site.url(path)))

        async def tick(self, **settings):
            """What the scheduler does each hour."""
            usual = {"url": site.url(), "frequency": "adaptive", "max_depth": 2, "rate": 1000, "retries": 0}
            site.seen.clear()
            run = await crawling.admission.admit_due(a_website(**usual | settings, next_run_at=utc_now()))
            return run and await crawling.result(run)

        async def let_its_time_come(self, path):
            page = await self.page(path)
            passed = page.due - time.time() + 1
            revisit = page.revisit.model_copy(
                update={"due": page.due - passed, "seen_at": page.revisit.seen_at - passed}
            )
            await crawling.db.pages.swap_many(
                [page.model_copy(update={"revisit": revisit, "version": page.version + 1})]
            )

        async def wait(self, path):
            return (await self.page(path)).due - time.time()

    assert (await Watching().tick()).run.pages_processed == 3
    return Watching()


async def test_pages_start_from_a_week_and_no_run_opens_until_one_is_due(watching):
    assert [round(await watching.wait(path) / HOUR) for path in ("/", "/a", "/b")] == [168] * 3
    assert await watching.tick() is None


async def test_each_page_keeps_its_own_time(watching, site):
    for state in ("taken", "reserved", "flooded"):
        site.pages["/a"] = html(f"Berth a is {state}")
        await watching.let_its_time_come("/a")
        await watching.let_its_time_come("/b")
        result = await watching.tick()
        assert ([change.new for change in result.alerts], set(site.paths)) == ([f"Berth a is {state}"], {"/a", "/b"})
    assert await watching.wait("/a") < WEEK / 2 < WEEK < await watching.wait("/b")


async def test_a_due_page_leads_to_new_ones_within_the_budget_of_the_whole_website(watching, site):
    site.pages |= {"/": html("Home", "/a", "/b", "/c", "/d"), "/c": html("C"), "/d": html("D")}
    await watching.let_its_time_come("/")
    result = await watching.tick(max_pages=4)
    assert (set(site.paths), result.types.count("page_added")) == ({"/", "/c"}, 1)


async def test_a_failure_is_looked_into_within_the_hour_and_then_reported(watching, site):
    site.pages["/a"] = reply(500)
    await watching.let_its_time_come("/a")
    assert ((await watching.tick()).types, round(await watching.wait("/a") / HOUR)) == ([], 1)
    await watching.let_its_time_come("/a")
    assert ((await watching.tick()).types, await watching.wait("/a") > 24 * HOUR) == (["page_unreachable"], True)


async def test_a_page_that_the_settings_no_longer_cover_opens_no_further_run(watching, site):
    await watching.let_its_time_come("/a")
    result = await watching.tick(exclude=("/a",))
    assert (result.run.status, "/a" in site.paths, await watching.tick(exclude=("/a",))) == ("succeeded", False, None)


def test_rank_shortens_the_wait_and_the_wait_has_bounds():
    assert interval(FIRST, 1) < interval(FIRST, 0.01) < interval(FIRST, 0)
    calm = lively = FIRST
    for _ in range(3000):
        calm, lively = observed(calm, interval(calm, 1), False), observed(lively, interval(lively, 1), True)
    assert (interval(calm, 1), SHORTEST <= interval(lively, 1) < 24 * HOUR) == (LONGEST, True)


def test_checks_by_hand_in_quick_succession_do_not_wipe_out_what_is_known():
    tempo = FIRST
    for _ in range(50):
        tempo = observed(tempo, 10, False)
    assert interval(tempo, 1) == pytest.approx(interval(FIRST, 1), rel=0.01)


def test_changes_are_found_sooner_than_at_a_fixed_interval_with_as_many_requests():
    adaptive, fixed = compare(pages=150, weeks=52, seed=1)
    assert fixed.requests >= 0.99 * adaptive.requests
    assert adaptive.mean_delay < 0.9 * fixed.mean_delay
    assert median(adaptive.delays) < 0.6 * median(fixed.delays)
