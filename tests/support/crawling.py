"""The crawler service in the test's own process, on real stores."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace

from sitewarden.access import Access
from sitewarden.admission import Admission
from sitewarden.broker import Broker
from sitewarden.broker.embedded import EmbeddedTransport
from sitewarden.crawldb.port import ChangeFilter
from sitewarden.crawldb.records import RunRecord
from sitewarden.messages import ChangeDetected
from sitewarden.page_keys import page_key
from sitewarden_crawler import Crawler, CrawlerConfig
from tests.support.records import LOOPBACK, VAULT, a_website
from tests.support.waiting import running, until


@dataclass
class Result:
    run: RunRecord
    changes: list

    @property
    def alerts(self):
        return [change for change in self.changes if change.severity != "info"]

    @property
    def types(self):
        return sorted(change.type for change in self.alerts)

    @property
    def failures(self):
        return {"/" + failure.url.split("/", 3)[3]: failure.reason for failure in self.run.failures}


class Crawling(AsyncExitStack):
    def __init__(self, db):
        super().__init__()
        self.db = db
        self.transport = EmbeddedTransport(None)
        self.broker = Broker(self.transport)
        self.admission = Admission(db, self.broker, max_rate=10_000)
        self.config = CrawlerConfig(LOOPBACK, max_body_bytes=1_000_000, domains_at_once=10)
        self.events = []
        self._crawlers = 0

    async def __aenter__(self):
        async def keep(event, origin):
            self.events.append(event)

        await self.transport.migrate()
        self.push_async_callback(self.transport.close)
        listener = running(lambda stop: self.broker.consume(ChangeDetected, keep, prefetch=1, stop=stop))
        await self.enter_async_context(listener)
        return self

    async def add_crawler(self, **config):
        """Returns the event that stops it."""
        self._crawlers += 1
        crawler = Crawler(self.db, self.broker, VAULT, replace(self.config, **config))
        return await self.enter_async_context(running(crawler.run))

    async def start(self, url, obey_robots=True, **options):
        if not self._crawlers:
            await self.add_crawler()
        access = Access(**{name: options.pop(name) for name in Access.model_fields if name in options})
        usual = {"url": url, "rate": 1000, "retries": 0, "sealed_access": access.seal(VAULT)}
        return await self.admission.admit_request(a_website(**usual | options), obey_robots=obey_robots)

    async def result(self, run):
        async def closed():
            latest = await self.db.runs.get(run.crawl_run_id)
            return latest.closed and latest

        run = await until(closed)
        return Result(run, await self.db.changes.page(ChangeFilter(1, crawl_run_id=run.crawl_run_id), None, 1000))

    async def check(self, url, **options):
        return await self.result(await self.start(url, **options))

    async def published(self):
        """All events, once none is on its way."""
        while await self.transport.depth("sitewarden.changes"):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        await asyncio.sleep(0.05)
        return self.events

    async def page(self, url, website_id=1):
        return (await self.db.pages.get_many(website_id, [page_key(url)])).get(page_key(url))
