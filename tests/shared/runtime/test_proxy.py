import asyncio
import ssl
from base64 import b64encode
from ipaddress import ip_network

import aiohttp
import pytest
import trustme
from yarl import URL

from sitewarden.runtime.guard import Guard
from sitewarden.runtime.proxy import USER, GuardedProxy
from tests.support.site import reply

FIRST_ONLY = Guard([ip_network("127.0.0.1/32")])


@pytest.fixture
async def proxy():
    async with GuardedProxy(FIRST_ONLY) as proxy:
        yield proxy


@pytest.fixture
def secure(sites):
    authority = trustme.CA()
    serving, trusting = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").configure_cert(serving)
    authority.configure_trust(trusting)
    site = sites(tls=serving)
    site.pages["/"] = "sealed"
    return site, trusting


async def get(url, proxy, method="GET", **options):
    async with aiohttp.ClientSession() as session, session.request(method, url, proxy=proxy, **options) as response:
        return response.status, await response.text()


async def ask(proxy, line, password=None):
    reader, writer = await asyncio.open_connection(*proxy.address.split(":"))
    login = b64encode(f"{USER}:{password or proxy.password}".encode()).decode()
    writer.write(f"{line}\r\nHost: any\r\nProxy-Authorization: Basic {login}\r\n\r\n".encode())
    answer = await reader.read()
    writer.close()
    return answer.decode()


async def test_a_request_passes_with_its_body_and_without_the_password(proxy, site):
    site.pages["/a%26b?c=d"] = "accepted"
    url = URL(site.url("/a%26b?c=d"), encoded=True)
    assert await get(url, proxy.url, "POST", data=b"x" * 300_000) == (200, "accepted")
    assert site.seen[0].body == b"x" * 300_000
    assert not [name for name in site.seen[0].headers if name.lower().startswith("proxy")]


async def test_a_connection_is_not_reused_for_another_server(proxy, sites):
    one, other = sites(), sites()
    one.pages["/"], other.pages["/"] = reply(body="one", connection="keep-alive"), "other"
    async with aiohttp.ClientSession(proxy=proxy.url) as session:
        assert [await (await session.get(site.url())).text() for site in (one, other, one)] == ["one", "other", "one"]


async def test_tls_is_tunnelled(proxy, secure):
    site, trusting = secure
    assert await get(site.url(), proxy.url, ssl=trusting) == (200, "sealed")


@pytest.mark.parametrize("host", ["127.0.0.2", "0x7f.2", "2130706434", "[::ffff:127.0.0.2]"])
@pytest.mark.parametrize("line", ["GET http://{}/ HTTP/1.1", "CONNECT {} HTTP/1.1"])
@pytest.mark.parametrize("chained", [False, True])
async def test_an_address_that_is_not_allowed_is_refused_with_the_reason(sites, host, line, chained):
    private = sites("127.0.0.2")
    async with (
        GuardedProxy(Guard([ip_network("127.0.0.0/8")])) as upstream,
        GuardedProxy(FIRST_ONLY, upstream.url if chained else None) as proxy,
    ):
        assert (await ask(proxy, line.format(f"{host}:{private.port}"))).startswith("HTTP/1.1 403")
    (refusal,) = proxy.refusals
    assert "is not a public address" in refusal.reason
    assert (refusal.transient, private.seen) == (False, [])


async def test_a_name_is_judged_by_its_address(site):
    async with GuardedProxy(Guard([])) as proxy:
        status, text = await get(f"http://localhost:{site.port}/", proxy.url)
    assert (status, site.seen) == (403, [])
    assert "is not a public address" in text


async def test_a_server_that_is_down_is_worth_another_try(proxy, site):
    site.close()
    assert (await get(site.url(), proxy.url))[0] == 502
    assert proxy.refusals[0].reason == f"could not connect to 127.0.0.1:{site.port}: connection refused"
    assert proxy.refusals[0].transient


async def test_other_programs_cannot_use_it(proxy, site):
    assert (await get(site.url(), f"http://{proxy.address}"))[0] == 407
    assert (await ask(proxy, f"CONNECT 127.0.0.1:{site.port} HTTP/1.1", "guess")).startswith("HTTP/1.1 407")
    assert site.seen == []


@pytest.mark.parametrize(
    "line",
    ["GET / HTTP/1.1", "GET ftp://127.0.0.1/ HTTP/1.1", "CONNECT 127.0.0.1:99999 HTTP/1.1", "GET http://[ HTTP/1.1"],
)
async def test_a_malformed_request_is_refused(proxy, line):
    assert (await ask(proxy, line)).startswith("HTTP/1.1 400")


async def test_it_chains_to_an_upstream_proxy_which_is_trusted(secure, sites):
    site, trusting = secure
    plain = sites("127.0.0.3")
    plain.pages["/"] = "open"
    third_only = Guard([ip_network("127.0.0.3/32")])
    async with GuardedProxy(third_only) as upstream, GuardedProxy(third_only, upstream.url) as proxy:
        assert await get(plain.url(), proxy.url) == (200, "open")
    async with GuardedProxy(FIRST_ONLY) as upstream, GuardedProxy(FIRST_ONLY, upstream.url) as proxy:
        assert await get(site.url(), proxy.url, ssl=trusting) == (200, "sealed")


async def test_a_refusal_by_the_upstream_proxy_is_told_without_its_password(proxy, site):
    async with GuardedProxy(FIRST_ONLY, f"http://me:hunter2@{proxy.address}") as chained:
        await ask(chained, f"CONNECT 127.0.0.1:{site.port} HTTP/1.1")
    assert chained.refusals[0].reason == f"the proxy answered HTTP 407 to a request for 127.0.0.1:{site.port}"


async def test_a_meter_refuses_connections_and_cuts_them_off(site):
    class Meter:
        connections, size = 0, 0

        def admits(self, host):
            self.connections += 1
            return self.connections == 1

        def carries(self, size):
            self.size += size
            return self.size < 100_000

    site.pages["/"] = "x" * 1_000_000
    async with GuardedProxy(FIRST_ONLY, meter=Meter()) as proxy:
        with pytest.raises(aiohttp.ClientPayloadError):
            await get(site.url(), proxy.url)
        assert (await get(site.url(), proxy.url))[0] == 403


async def test_closing_it_ends_its_tunnels(site):
    async with GuardedProxy(FIRST_ONLY) as proxy:
        tunnel = asyncio.create_task(ask(proxy, f"CONNECT 127.0.0.1:{site.port} HTTP/1.1"))
        await asyncio.sleep(0.2)
    assert (await tunnel).startswith("HTTP/1.1 200")
