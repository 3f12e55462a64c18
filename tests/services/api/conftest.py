import asyncio
from contextlib import AsyncExitStack, closing
from dataclasses import replace

import pytest
import zstandard
from aiohttp.test_utils import TestClient, TestServer

from sitewarden.alerts import Senders
from sitewarden.broker import Broker
from sitewarden.broker.transport import Envelope
from sitewarden.clock import utc_now
from sitewarden.crawldb.records import Body, ChangeRecord, Reply, Sighting, Snapshot
from sitewarden.ids import random_id
from sitewarden.runtime.health import Health
from sitewarden.search import Index
from sitewarden.settings import Settings
from sitewarden_api import Backend, make_app
from sitewarden_crawler import Crawler, CrawlerConfig
from sitewarden_indexer import Folder, Follower, Shard
from tests.support.accounts import a_customer
from tests.support.records import LOOPBACK, URL, VAULT, a_change
from tests.support.tenants import Tenant
from tests.support.waiting import running


class Api:
    def __init__(self, client, backend):
        self.client, self.backend = client, backend

    async def __call__(self, method, path, body=None, *, expect=None, token="admin-token", **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with self.client.request(method, f"/api/v1{path}", json=body, headers=headers, **options) as reply:
            assert reply.status == expect if expect else reply.ok, await reply.text()
            if reply.status >= 400:
                assert reply.content_type == "application/problem+json"
                assert (await reply.json(content_type=None))["status"] == reply.status
            return await reply.json(content_type=None)

    async def found(self, urls=(URL,), before=None, after=None, **fields):
        """Stores a change as a crawler would."""
        usual = {"website_id": 1, "crawl_run_id": "r", "customer_id": 1, "pool": "p"}
        change = a_change(ChangeRecord, **usual | fields, urls=urls)
        ids = {"website_id": change.website_id, "crawl_run_id": "r", "change_id": change.id, "page_key": "k"}
        seen = [Sighting(id=random_id(), url=url, before=before, after=after, **ids) for url in urls]
        await self.backend.db.changes.add_sightings(seen)
        await self.backend.db.changes.add([change])
        return change

    async def snapshot(self, picture=None):
        snapshots, body_id = self.backend.db.snapshots, picture and random_id()
        if picture:
            await snapshots.add_bodies([Body(body_id, 1, zstandard.compress(picture))])
        reply = Reply(body_id="b", body_digest="d", size=1, url=URL, status=200, headers=(), date=None)
        ids = {"id": random_id(), "website_id": 1, "page_key": "k", "page_version": 1, "crawl_run_id": "r"}
        await snapshots.add([Snapshot(**ids, taken_at=utc_now(), reply=reply, screenshot_id=body_id)])
        return ids["id"]

    async def found_with_screenshots(self, before=b"before", after=b"after", **fields):
        """The change, and the id of the snapshot after it."""
        before, after = await self.snapshot(before), await self.snapshot(after)
        return await self.found(before=before, after=after, **fields), after


@pytest.fixture
async def api(sqlite_catalog, sqlite_db, embedded_transport):
    health = Health({"catalog": sqlite_catalog, "crawl database": sqlite_db}, asyncio.Event())
    async with Senders(Settings(), LOOPBACK) as senders:
        stores = (sqlite_catalog, sqlite_db, Broker(embedded_transport))
        backend = Backend(*stores, VAULT, "admin-token", max_rate=50, senders=senders)
        async with TestClient(TestServer(make_app(backend, health))) as client:
            yield Api(client, backend)


@pytest.fixture
async def replica(api):
    """Starts another API on the same stores, with other settings."""
    async with AsyncExitStack() as stack:

        async def start(**settings):
            backend = replace(api.backend, **settings)
            client = TestClient(TestServer(make_app(backend, Health({}, asyncio.Event()))))
            return Api(await stack.enter_async_context(client), backend)

        yield start


@pytest.fixture
async def tenants(stores, replica, sites, tmp_path, embedded_transport):
    """The first customer and another."""
    catalog, db = stores
    await (folder := Folder(tmp_path / "index", 0, 1)).prepare()
    with closing(Shard(folder)) as shard:
        api = await replica(catalog=catalog, db=db, index=Index(shard, 1_000_000))
        both = Tenant(api, 1, "zanzibar", sites()), Tenant(api, (await a_customer(api))["id"], "timbuktu", sites())
        crawler = Crawler(db, api.backend.broker, VAULT, CrawlerConfig(LOOPBACK, 100_000, 2))
        async with running(crawler.run):
            for tenant in both:
                await tenant.settle()
        async with Follower(db, folder, 1) as follower:
            await follower.catch_up()

        async def new_letter():
            await embedded_transport.send("sitewarden.jobs.dead", Envelope(b"{}", reason="zanzibar"))
            return (await api("GET", "/dead-letters/jobs"))["items"][0]["id"]

        both[0].things["queue"], both[0]._new_letter = "jobs", new_letter
        yield both


@pytest.fixture
def stores(request):
    names = ("mysql_catalog", "mongo_db") if request.param == "servers" else ("sqlite_catalog", "sqlite_db")
    return [request.getfixturevalue(name) for name in names]
