import asyncio

import pytest
from aiohttp.test_utils import TestClient, TestServer

from sitewarden.alerts import Senders
from sitewarden.broker import Broker
from sitewarden.runtime.health import Health
from sitewarden.settings import Settings
from sitewarden_api import Backend, make_app
from tests.support.records import LOOPBACK, VAULT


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


@pytest.fixture
async def api(sqlite_catalog, sqlite_db, embedded_transport):
    health = Health({"catalog": sqlite_catalog, "crawl database": sqlite_db}, asyncio.Event())
    async with Senders(Settings(), LOOPBACK) as senders:
        stores = (sqlite_catalog, sqlite_db, Broker(embedded_transport))
        backend = Backend(*stores, VAULT, "admin-token", max_rate=50, senders=senders)
        async with TestClient(TestServer(make_app(backend, health))) as client:
            yield Api(client, backend)
