"""Against a name server on loopback."""

import asyncio
import gc
from ipaddress import ip_network

import aiohttp
import psutil
import pytest
from dnslib import QTYPE, RCODE, RR, DNSRecord

from sitewarden.runtime.dns import CachingResolver, Lifetimes
from sitewarden.runtime.guard import Guard
from sitewarden.runtime.http import diagnose, guarded_session
from tests.support.fetching import Proxy
from tests.support.records import LOOPBACK
from tests.support.waiting import until

BRIEF = Lifetimes(shortest=0, longest=3600, failure=0.2)
SOA = "test. 3600 SOA ns.test. admin.test. 1 3600 3600 3600 3600"


class NameServer(asyncio.DatagramProtocol):
    def __init__(self):
        self.zone, self.asked, self.delay = {}, [], 0

    def connection_made(self, transport):
        self.transport, self.address = transport, f"127.0.0.1:{transport.get_extra_info('sockname')[1]}"

    def datagram_received(self, data, sender):
        question = DNSRecord.parse(data)
        answer, name, kind = question.reply(), str(question.q.qname).lower().rstrip("."), question.q.qtype
        if kind == QTYPE.A:
            self.asked.append(name)
        if name in self.zone:
            answer.add_answer(*(r for r in RR.fromZone(f"{name}. {self.zone[name]}") if r.rtype in (kind, QTYPE.CNAME)))
        else:
            answer.header.rcode = RCODE.NXDOMAIN
            answer.add_auth(*RR.fromZone(SOA))
        asyncio.get_running_loop().call_later(self.delay, self.transport.sendto, answer.pack(), sender)


@pytest.fixture
async def dns(monkeypatch):
    monkeypatch.setenv("LOCALDOMAIN", "corp.test")
    transport, server = await asyncio.get_running_loop().create_datagram_endpoint(NameServer, ("127.0.0.1", 0))
    yield server
    transport.close()


@pytest.fixture
async def resolvers(dns):
    made = []
    yield lambda *options: made.append(CachingResolver([dns.address], *options)) or made[-1]
    for resolver in made:
        await resolver.close()


async def addresses(resolver, name):
    return sorted(result["host"] for result in await resolver.resolve(name))


async def test_each_answer_is_kept_for_its_own_ttl_between_the_floor_and_the_ceiling(dns, resolvers):
    records = {
        "long.test": ("300 A 127.0.0.2", BRIEF),
        "short.test": ("1 A 127.0.0.2", BRIEF),
        "alias.test": ("1 CNAME long.test.\nlong.test. 300 A 127.0.0.2", BRIEF),
        "floor.test": ("0 A 127.0.0.2", Lifetimes(shortest=300, failure=0.2)),
        "ceiling.test": ("300 A 127.0.0.2", Lifetimes(shortest=0, longest=1, failure=0.2)),
    }
    dns.zone = {name: record for name, (record, _) in records.items()}
    asking = {name: resolvers(lifetimes) for name, (_, lifetimes) in records.items()}
    for name, resolver in asking.items():
        assert await addresses(resolver, name) == ["127.0.0.2"]
    dns.zone = dict.fromkeys(records, "300 A 127.0.0.3")
    await asyncio.sleep(1.1)
    moved = [name for name, resolver in asking.items() if await addresses(resolver, name) == ["127.0.0.3"]]
    assert moved == ["short.test", "alias.test", "ceiling.test"]


async def test_a_failure_is_kept_briefly_whatever_the_zone_says(dns, resolvers):
    resolver = resolvers(Lifetimes(failure=1))
    for _ in range(2):
        with pytest.raises(OSError, match="could not be resolved"):
            await resolver.resolve("new.test")
        dns.zone["new.test"] = "300 A 127.0.0.2\nnew.test. 300 AAAA ::1"
    await asyncio.sleep(1.1)
    assert await addresses(resolver, "new.test") == ["127.0.0.2", "::1"]


async def test_concurrent_askers_share_a_lookup_that_outlives_the_first_of_them(dns, resolvers):
    dns.zone["a.test"], dns.delay, resolver = "300 A 127.0.0.2", 0.1, resolvers()
    first, *others = [asyncio.create_task(resolver.resolve("a.test", port)) for port in range(20)]
    await asyncio.sleep(0)
    first.cancel()
    assert [found[0]["port"] for found in await asyncio.gather(*others)] == list(range(1, 20))
    assert dns.asked == ["a.test"]


async def test_the_cache_is_bounded_and_spent_channels_are_closed(dns, resolvers):
    dns.zone = {f"{name}.test": "300 A 127.0.0.2" for name in "abc"}
    resolver = resolvers(Lifetimes(failure=0), 2)
    for name in "abacab":
        await resolver.resolve(f"{name}.test")
    assert dns.asked == ["a.test", "b.test", "c.test", "b.test"]
    gc.collect()
    files = psutil.Process().num_fds()
    for name in "abc" * 10:
        await resolver.resolve(f"{name}.test")
    await until(lambda: psutil.Process().num_fds() < files + 10)


async def test_localhost_and_search_domains_work(dns, resolvers):
    dns.zone["wiki.corp.test"], resolver = "300 A 127.0.0.2", resolvers()
    assert "127.0.0.1" in await addresses(resolver, "localhost")
    assert await addresses(resolver, "wiki") == ["127.0.0.2"]
    assert dns.asked == ["wiki.corp.test"]


async def test_the_guard_judges_the_address_that_a_name_has_now(dns, resolvers, site):
    dns.zone["a.test"] = "0 A 127.0.0.1"
    async with guarded_session(Guard([ip_network("127.0.0.1/32")]), resolver=resolvers(BRIEF)) as session:
        async with session.get(f"http://a.test:{site.port}/", headers={"Connection": "close"}) as reply:
            assert reply.status == 404
        dns.zone["a.test"] = "0 A 127.0.0.2"
        for name, reason in (("a.test", "127.0.0.2 is not a public address"), ("b.test", "could not be resolved")):
            with pytest.raises(aiohttp.ClientError) as failure:
                await session.get(f"http://{name}:{site.port}/")
            assert reason in diagnose(failure.value).reason


async def test_a_name_that_only_the_proxy_knows_is_left_to_it(resolvers, site):
    site.pages["/"] = "Home"
    async with (
        Proxy(names={"far.test": "127.0.0.1"}) as proxy,
        guarded_session(LOOPBACK, resolver=resolvers()) as session,
        session.get(f"http://far.test:{site.port}/", proxy=f"http://{proxy.address}") as reply,
    ):
        assert await reply.text() == "Home"
