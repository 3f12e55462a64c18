import time

from sitewarden.messages import CrawlRequested
from sitewarden_crawler import Crawler, CrawlerConfig
from sitewarden_scheduler import Scheduler
from tests.support.accounts import a_customer
from tests.support.records import LOOPBACK, VAULT
from tests.support.site import html, redirect
from tests.support.waiting import running, until

CEILING = 20
PAGES = [f"/{name}" for name in ("tides", "berths", "fees", "pilots", "lights", "charts", "tugs", "fuel", "locks")]


async def test_customers_together_do_not_pass_the_ceiling_by_any_way_in(api, replica, site, sites):
    site.pages = {"/": html("Welcome.", *PAGES)} | {path: html(f"All about {path}.") for path in PAGES}
    elsewhere = sites("127.0.0.2")
    elsewhere.pages["/"] = redirect(site.url())
    # They were added under a higher ceiling, which is the only way to store such a rate.
    lenient, strict, backend = await replica(max_rate=1000), await replica(max_rate=CEILING), api.backend
    greedy = {"url": site.url(), "max_depth": 1, "rate": 1000, "concurrency": 100, "frequency": "manual"}
    tokens = []
    for more in ({}, {}, {}, {}, {"frequency": "2m"}, {"url": elsewhere.url()}):
        tokens.append((await a_customer(api))["token"])
        await lenient("POST", "/websites", greedy | more, token=tokens[-1])
    await strict("POST", "/websites", greedy, token=tokens[0], expect=422)
    await strict("PATCH", "/websites/1", {"rate": CEILING + 1}, token=tokens[0], expect=422)

    await strict("POST", "/websites/1/crawl", token=tokens[0])
    await strict("POST", "/runs", {"website_ids": [2]}, token=tokens[1])
    await strict("POST", "/crawls", {"website_id": 3}, token=tokens[2])
    await backend.broker.publish(CrawlRequested(website_id=4))
    await strict("POST", "/websites/6/crawl", token=tokens[5])
    crawlers = [Crawler(backend.db, backend.broker, VAULT, CrawlerConfig(LOOPBACK, 100_000, 10)) for _ in range(2)]
    scheduler = Scheduler(backend.catalog, backend.db, backend.broker, CEILING)
    started = time.monotonic()
    async with running(scheduler.run, *(crawler.run for crawler in crawlers)):
        await until(lambda: len(site.paths) >= len(tokens) * len(site.pages))

    # A request can only arrive later than it was allowed, so a busy machine cannot fail this.
    ahead = [number - CEILING * (seen.at - started) for number, seen in enumerate(site.seen, 1)]
    assert max(ahead) <= CEILING
