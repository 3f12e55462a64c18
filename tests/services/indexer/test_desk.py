"""Indexers behind real HTTP, asked as the API asks them."""

import asyncio
import time
from contextlib import AsyncExitStack
from functools import partial

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from sitewarden.audience import Audience
from sitewarden.crawldb.records.search import Replica
from sitewarden.search import Index, fleet
from sitewarden.search.fleet import Fleet
from sitewarden.search.shards import Unavailable
from sitewarden_indexer import Desk, Indexer
from tests.support.records import SECRET_KEY
from tests.support.searching import numbered, page, paths
from tests.support.waiting import running, until

ONE = Audience.of([1])


class Indexers(AsyncExitStack):
    def __init__(self, searching):
        super().__init__()
        self.searching, self.db, self.servers = searching, searching.crawling.db, []

    async def add(self, number, shards, key=SECRET_KEY, filled=True):
        folder, shard = await self.searching.open(self.searching.root / str(len(self.servers)), number, shards)
        if filled:
            await self.searching.catch_up(folder)
        desk = Desk(folder, Indexer(self.db, self.searching.crawling.broker, folder), shard, key)
        self.servers.append(server := await self.enter_async_context(TestServer(desk.app())))
        server.folder, url = folder, str(server.make_url(""))
        server.leaving = await self.enter_async_context(running(partial(desk.report, self.db.search, url)))

        async def reported():
            return url in {replica.url for replica in await self.db.search.replicas()}

        await until(reported)
        return server

    async def index(self, cache_bytes=0):
        return Index(await self.enter_async_context(Fleet(self.db.search, SECRET_KEY)), cache_bytes)


@pytest.fixture
async def indexers(searching, site, monkeypatch):
    monkeypatch.setattr(fleet, "LOOK_SECONDS", 0)
    await searching.crawl(site, numbered(30))
    async with Indexers(searching) as indexers:
        yield indexers


async def test_shards_merge_a_dead_replica_costs_nothing_and_a_dead_shard_is_told(indexers):
    first, second, other = [await indexers.add(number, 2) for number in (0, 0, 1)]
    index = await indexers.index(cache_bytes=1_000_000)
    pages = [await index.search("berth", ONE, offset, 7) for offset in range(0, 30, 7)]
    assert sorted(path for results in pages for path in paths(results)) == sorted(numbered(30))
    assert all("Berth" in hit.snippet for results in pages for hit in results.hits)
    assert paths(await index.search("brth 17", ONE)) == ["/17"]
    assert (await index.search("berth", Audience.of([2]))).total == 0

    await first.close()
    for number in range(30):
        results = await index.search(f"berth {number}", ONE)
        assert (paths(results), results.partial) == ([f"/{number}"], False)
    await second.close()
    results = await index.search("quay", ONE)
    assert results.partial
    assert 0 < results.total < 30
    await other.close()
    with pytest.raises(Unavailable, match="no indexer answers"):
        await index.search("quay", ONE)


async def test_a_replica_that_hangs_or_is_still_filling_is_passed_over(indexers, monkeypatch):
    async def hang(request):
        await asyncio.sleep(600)

    monkeypatch.setattr(fleet, "PATIENCE_SECONDS", 600)
    await indexers.add(0, 1, filled=False)
    index = await indexers.index()
    assert (await index.search("berth", ONE)).partial
    await indexers.add(0, 1)
    (app := web.Application()).router.add_post("/{path:.*}", hang)
    async with TestServer(app) as hung:
        state = {"shard": 0, "shards": 1, "edition": "", "filled": True, "seen_at": time.time()}
        await indexers.db.search.report(Replica(url=str(hung.make_url("")), **state))
        for number in range(30):
            results = await index.search(f"berth {number}", ONE)
            assert (results.total, results.partial) == (1, False)


async def test_a_new_number_of_shards_takes_over_only_when_all_of_it_is_there(indexers):
    old, index = await indexers.add(0, 1), await indexers.index()
    for step in (partial(indexers.add, 0, 2), partial(indexers.add, 1, 2), old.close):
        await step()
        results = await index.search("berth", ONE)
        assert (results.total, results.partial) == (30, False)
    old.leaving.set()

    async def withdrawn():
        return len(await indexers.db.search.replicas()) == 2

    await until(withdrawn)


async def test_the_cache_is_dropped_when_a_shard_moves(indexers, site):
    server, index = await indexers.add(0, 1), await indexers.index(cache_bytes=1_000_000)
    assert await index.search("herring", ONE) is await index.search("herring", ONE)
    await indexers.searching.crawl(site, {"/3": page("Herring.")})
    await indexers.searching.catch_up(server.folder)

    async def found():
        return paths(await index.search("herring", ONE))

    assert await until(found) == ["/3"]


async def test_no_indexer_and_one_with_another_key_are_named(indexers):
    index = await indexers.index()
    with pytest.raises(Unavailable, match="sitewarden service indexer"):
        await index.search("berth", ONE)
    await indexers.add(0, 1, key="another key")
    with pytest.raises(Unavailable, match="SITEWARDEN_SECRET_KEY"):
        await index.search("berth", ONE)
