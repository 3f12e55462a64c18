"""Headers, cookies, a login, a proxy and a CA bundle: where do they go, and where never?"""

from base64 import b64encode
from ipaddress import ip_network

import pytest
import trustme

from sitewarden.access import Access
from sitewarden.runtime.guard import Guard
from sitewarden_crawler.courier import Forbidden
from sitewarden_crawler.fetch import FetchError
from tests.support.fetching import Proxy, fetching
from tests.support.records import VAULT
from tests.support.site import html, in_turn, raw, redirect, reply, tls

CA, OTHER_CA = trustme.CA(), trustme.CA()
BUNDLE, OTHER_BUNDLE = (authority.cert_pem.bytes().decode() for authority in (CA, OTHER_CA))
SECRETS = {
    "headers": {"X-Api-Key": "sesame", "Accept-Language": "fr"},
    "cookies": {"session": "sesame"},
    "basic_auth": {"username": "ada", "password": "sésame:1"},
}
PROXY_LOGIN = "Basic " + b64encode("bo:ses@me✓".encode()).decode()


def credentials(seen):
    return [name for name in ("Authorization", "Cookie", "X-Api-Key", "Proxy-Authorization") if name in seen.headers]


@pytest.fixture
async def get():
    async with fetching() as get:
        yield get


async def test_a_run_uses_all_of_its_access_at_once_and_records_none_of_it(crawling, sites, capfd):
    site = sites(tls=tls(CA))
    site.pages = {"/": html("Home", "/a"), "/a": reply(401)}
    async with Proxy(PROXY_LOGIN) as proxy:
        access = Access(**SECRETS, ca_bundle=BUNDLE, proxy=f"http://bo:ses%40me%E2%9C%93@{proxy.address}")
        run = (await crawling.check(site.url(), max_depth=1, sealed_access=access.seal(VAULT))).run
    assert (run.pages_processed, run.pages_failed) == (1, 1)
    assert proxy.asked == [f"CONNECT 127.0.0.1:{site.port}"]
    assert [credentials(seen) for seen in site.seen] == [[], *[["Authorization", "Cookie", "X-Api-Key"]] * 2]
    assert site.seen[1].headers["Authorization"] == "Basic " + b64encode("ada:sésame:1".encode()).decode()
    recorded = run.model_dump_json() + (await crawling.page(site.url())).model_dump_json() + str(capfd.readouterr())
    assert "sesame" not in recorded
    assert "ses%40me" not in recorded


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"], ids=["another port", "another host"])
async def test_credentials_skip_another_server_in_a_chain_of_redirects(get, sites, host):
    own, other = sites(), sites(host)
    own.pages, other.pages = {"/": redirect(other.url()), "/back": "Home"}, {"/": redirect(own.url("/back"))}
    await get(own.url(), **SECRETS)
    assert [(credentials(seen), seen.headers["Accept-Language"]) for seen in other.seen] == [([], "fr")] * 2
    assert len(credentials(own.seen[-1])) == 3


async def test_credentials_reach_neither_a_further_seed_nor_plain_http(get, site):
    site.pages["/"] = "Home"
    for start in ("http://harbour.example/", site.url().replace("http:", "https:")):
        await get(site.url(), start=start, **SECRETS)
    assert not any(map(credentials, site.seen))


@pytest.mark.parametrize("value", ["new", '"a b"', '{"a":1,"b":[2]}', "a=b==", "a b,c", "é", ""])
async def test_a_cookie_that_a_redirect_sets_replaces_the_given_one_as_it_was_spelled(get, site, value):
    site.pages = {"/": redirect("/in", set_cookie=f"session={value}; Path=/; Partitioned; Odd=1"), "/in": "Home"}
    await get(site.url(), headers={"cookie": "a=1"}, cookies={"session": "old", "b": "2"})
    sent = [seen.headers["Cookie"] for seen in site.seen[1:]]
    assert sent == ["a=1; session=old; b=2", f"a=1; b=2; session={value}"]


async def test_a_cookie_that_a_redirect_sets_keeps_to_its_scope(get, site):
    cookies = ["a[b]=1", "path=2; Odd; Path=/in", "c=3; Path=/out", "d=4; Max-Age=0", "e=5; Domain=harbour.example"]
    head = "".join(f"Set-Cookie: {cookie}\r\n" for cookie in [*cookies, "f=6; Path=/in g=7", "h=\x01"])
    site.pages = {"/": raw(f"HTTP/1.0 302 Found\r\nLocation: /in\r\n{head}\r\n".encode()), "/in": "Home"}
    await get(site.url())
    assert set(site.seen[-1].headers["Cookie"].split("; ")) - {"f=6"} == {"a[b]=1", "path=2"}


async def test_a_connection_that_one_bundle_verified_serves_no_other_website(get, sites):
    site = sites(tls=tls(CA))
    site.pages["/"] = "Home"
    assert (await get(site.url(), ca_bundle=BUNDLE)).certificate.issuer.startswith("trustme")
    for bundle in (None, OTHER_BUNDLE):
        with pytest.raises(FetchError, match="TLS certificate"):
            await get(site.url(), ca_bundle=bundle, obey_robots=False)
    await get(site.url(), ca_bundle=BUNDLE)
    assert (len(site.seen), len({seen.client_port for seen in site.seen})) == (3, 1)


async def test_a_bundle_adds_to_the_systems_authorities_and_excuses_no_wrong_name(get, sites, monkeypatch):
    public, own, misnamed = sites(tls=tls(CA)), trustme.CA(), sites(tls=tls(OTHER_CA, "harbour.example"))
    public.pages["/"] = "Home"
    with CA.cert_pem.tempfile() as path:
        monkeypatch.setenv("SSL_CERT_FILE", path)
        assert (await get(public.url(), ca_bundle=own.cert_pem.bytes().decode())).body == b"Home"
    with pytest.raises(FetchError, match="mismatch"):
        await get(misnamed.url(), ca_bundle=OTHER_BUNDLE)


@pytest.mark.parametrize("site_tls", [None, tls(CA)], ids=["http", "https"])
@pytest.mark.parametrize("proxy_tls", [None, tls(CA)], ids=["http proxy", "https proxy"])
async def test_a_proxy_carries_robots_txt_and_the_page_and_keeps_its_login(get, sites, site_tls, proxy_tls):
    site = sites(tls=site_tls)
    site.pages["/"] = "Home"
    async with Proxy(PROXY_LOGIN, proxy_tls) as proxy:
        url = f"{'https' if proxy_tls else 'http'}://bo:ses%40me%E2%9C%93@{proxy.address}"
        assert (await get(site.url(), proxy=url, ca_bundle=BUNDLE)).body == b"Home"
        with pytest.raises(FetchError, match="407") as refused:
            await get(site.url(), proxy=url.replace("ses%40me", "sesame"), ca_bundle=BUNDLE)
    plain = [f"GET {site.url('/robots.txt')}", f"GET {site.url()}"]
    assert proxy.asked == ([f"CONNECT 127.0.0.1:{site.port}"] if site_tls else plain)
    assert [credentials(seen) for seen in site.seen] == [[], []]
    assert "sesame" not in str(refused.value)


async def test_a_proxy_that_is_down_is_named_and_not_gone_round(get, site):
    async with Proxy() as proxy:
        pass
    with pytest.raises(FetchError, match=f"could not connect to the proxy {proxy.address}: connection refused"):
        await get(site.url(), proxy=f"http://bo:sesame@{proxy.address}")
    assert site.seen == []


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_the_guard_trusts_the_proxy_but_not_where_a_site_sends_it(sites, host):
    allowed, private = sites("127.0.0.2"), sites()
    allowed.pages = {"/": "Home", "/away": redirect(f"http://{host}:{private.port}/")}
    async with Proxy() as proxy, fetching(Guard([ip_network("127.0.0.2/32")])) as get:
        assert (await get(allowed.url(), proxy=f"http://{proxy.address}")).body == b"Home"
        with pytest.raises(FetchError, match="not a public address"):
            await get(allowed.url("/away"), proxy=f"http://{proxy.address}")
        with pytest.raises(FetchError, match="not a public address"):
            await get(f"http://{proxy.address}/")
    assert private.seen == []


async def test_a_robots_txt_seen_through_a_proxy_or_under_another_name_counts_for_no_one_else(get, site):
    site.pages = {"/robots.txt": in_turn(reply(403), reply(403), "User-agent: *\nDisallow: /"), "/": "Home"}
    async with Proxy() as proxy:
        await get(site.url(), proxy=f"http://{proxy.address}")
    await get(site.url(), headers={"User-Agent": "Other"})
    for access in ({}, {"cookies": {"a": "b"}}):
        with pytest.raises(Forbidden):
            await get(site.url(), **access)
    assert len(site.requests("/robots.txt")) == 3
