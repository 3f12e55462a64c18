import asyncio
import time

import pytest

from sitewarden_crawler import lease as leases
from sitewarden_crawler.lease import Busy, Lease, LeaseLost

DOMAIN = "harbour.example"


@pytest.fixture
def short_leases(monkeypatch):
    for name, seconds in {"LEASE_SECONDS": 1.5, "RENEW_SECONDS": 0.1, "MARGIN_SECONDS": 0.5}.items():
        monkeypatch.setattr(leases, name, seconds)


def take(db, pool="services", **options):
    return Lease.take(db.domains, DOMAIN, pool, **options)


async def test_one_of_many_gets_the_lease_and_passes_on_its_bucket(db):
    [lease] = [got for got in await asyncio.gather(*(take(db) for _ in range(10))) if isinstance(got, Lease)]
    async with lease.held():
        lease.bucket.take(now := time.time())
        lease.bucket.pause(30, now)
    assert (await take(db)).bucket == lease.bucket


async def test_a_lease_lasts_while_it_is_renewed(db, short_leases):
    async with (await take(db)).held():
        await asyncio.sleep(1.7)
        assert isinstance(await take(db), Busy)


async def test_a_holder_that_was_frozen_stops_and_leaves_its_successor_alone(db, short_leases):
    frozen = await take(db)
    await asyncio.sleep(1.6)
    successor = await take(db)
    assert successor.bucket.tokens == 0
    with pytest.raises(LeaseLost):
        frozen.confirm()
    with pytest.RaisesGroup(LeaseLost):
        async with frozen.held():
            await asyncio.sleep(30)
    assert (await db.domains.get(DOMAIN)).holder is not None


async def test_another_pool_that_asks_gets_the_next_turn(db, short_leases):
    async with (lease := await take(db)).held():
        while not lease.wanted:
            assert (await take(db, "check-1")).other_pool
            await asyncio.sleep(0.05)
    assert isinstance(await take(db), Busy)
    assert isinstance(await take(db, "check-1"), Lease)


async def test_a_process_alone_in_its_pool_takes_over_from_a_dead_one_but_not_from_itself(db, monkeypatch):
    await take(db)
    assert isinstance(await take(db, alone=True), Busy)
    monkeypatch.setattr(leases, "_THIS_PROCESS", "the next process")
    assert isinstance(await take(db, alone=True), Lease)
