"""A page that misbehaves fails alone, with its reason, and keeps its baseline."""

import asyncio
import gzip
import tracemalloc
from ipaddress import ip_network

import brotli
import pytest
import trustme
import zstandard
from aiohttp import web

from sitewarden.runtime.guard import Guard
from tests.support.site import html, in_turn, raw, redirect, reply, silent, tls

NOTICE = "The north pier is open."
BOMB = gzip.compress(bytes(300_000_000), 1)


def streaming(chunk, gap):
    async def handler(request):
        response = web.StreamResponse(headers={"Content-Type": "text/html"})
        await response.prepare(request)
        while True:
            await response.write(chunk)
            await asyncio.sleep(gap)

    return handler


FAULTS = {
    "too large": (reply(body=b"x" * 1_000_001), "too large"),
    "gzip bomb": (reply(body=BOMB, content_encoding="gzip"), "too large"),
    "endless": (streaming(b"x" * 65_536, 0), "too large"),
    "dripping": (streaming(b"x", 0.05), "timed out: the body"),
    "silent": (silent, "timed out: no reply"),
    "redirect loop": (redirect("/bad"), "redirect loop"),
    "redirect to a file": (redirect("file:///etc/passwd"), "not an http or https URL"),
    "redirect to an endless name": (redirect(f"http://{'a' * 310}.invalid/"), "not an http or https URL"),
    "redirect to nowhere": (reply(302), "HTTP 302"),
    "unasked 304": (reply(304), "HTTP 304"),
    "forbidden": (reply(403), "HTTP 403 Forbidden"),
    "cut short": (raw(b"HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n<p>The north"), "cut short"),
    "broken gzip": (reply(body=b"not gzip at all", content_encoding="gzip"), "decompress"),
    "not http": (raw(b"SSH-2.0-OpenSSH\r\n\r\n"), "not valid HTTP"),
    "hangs up": (raw(b""), "closed the connection"),
    "nested too deep": (reply(body="<div>" * 100_000), "nested more than"),
}


@pytest.mark.parametrize(("fault", "reason"), FAULTS.values(), ids=FAULTS)
async def test_a_bad_page_fails_alone_and_keeps_its_baseline(crawling, site, fault, reason):
    site.pages = {"/": html("Home", "/bad", "/good"), "/bad": html(NOTICE), "/good": html(NOTICE)}
    await crawling.check(site.url(), max_depth=1)
    baseline = (await crawling.page(site.url("/bad"))).baseline
    site.pages |= {"/bad": fault, "/good": html("The north pier is closed.")}

    result = await crawling.check(site.url(), max_depth=1, timeout=2)

    assert (result.run.status, result.run.pages_processed, result.run.pages_failed) == ("partial", 2, 1)
    assert reason in result.failures["/bad"]
    assert [change.urls for change in result.changes] == [(site.url("/good"),)]
    assert (await crawling.page(site.url("/bad"))).baseline == baseline


async def test_a_compressed_body_is_not_inflated_past_the_limit(crawling, site):
    site.pages["/"] = reply(body=BOMB, content_encoding="gzip")
    tracemalloc.start()
    try:
        run = (await crawling.check(site.url())).run
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "too large" in run.error
    assert peak < 100_000_000


async def test_a_certificate_that_is_not_trusted_fails_at_once(crawling, sites):
    site = sites(tls=tls(trustme.CA()))
    run = (await crawling.check(site.url(), retries=5)).run
    assert (run.status, site.seen) == ("failed", [])
    assert "TLS certificate of 127.0.0.1 is not valid" in run.error


async def test_a_page_that_moves_behind_a_bad_certificate_fails_alone(crawling, sites):
    site, secure = sites(), sites(tls=tls(trustme.CA()))
    site.pages = {"/": html("Home", "/pay"), "/pay": html(NOTICE)}
    await crawling.check(site.url(), max_depth=1)
    site.pages["/pay"] = redirect(secure.url("/pay"))
    result = await crawling.check(site.url(), max_depth=1)
    assert (result.run.status, "certificate" in result.failures["/pay"], result.changes) == ("partial", True, [])


async def test_a_start_url_that_is_down_fails_the_run_with_the_cause(crawling, site):
    site.close()
    run = (await crawling.check(site.url())).run
    assert (run.status, run.pages_failed) == ("failed", 1)
    assert "connection refused" in run.error


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"])
async def test_a_private_address_is_refused_however_it_is_written(crawling, site, host):
    await crawling.add_crawler(guard=Guard([]))
    run = (await crawling.check(f"http://{host}:{site.port}/", retries=5)).run
    assert (run.status, site.seen) == ("failed", [])
    assert "SITEWARDEN_ALLOW_NETWORKS" in run.error or "cannot be requested" in run.error


@pytest.mark.parametrize("obey_robots", [True, False])
async def test_a_redirect_to_a_private_address_is_refused(crawling, sites, obey_robots):
    allowed, private = sites(), sites("127.0.0.2")
    allowed.pages["/"] = redirect(private.url())
    await crawling.add_crawler(guard=Guard([ip_network("127.0.0.1/32")]))
    run = (await crawling.check(allowed.url(), obey_robots=obey_robots)).run
    assert private.seen == []
    assert "127.0.0.2 is not a public address" in run.error


async def test_long_headers_and_undeclared_latin_1_load(crawling, site):
    body = html("Le quai nord est fermé pour la journée entière.").encode("latin-1")
    site.pages["/"] = reply(
        body=body, content_type="text/html", content_security_policy="img-src " + "a.example " * 1800
    )
    assert (await crawling.check(site.url())).run.status == "succeeded"


async def test_a_redirect_to_another_spelling_is_no_loop(crawling, site):
    site.pages = {"/a&b": redirect("/a%26b"), "/a%26b": html(NOTICE)}
    assert (await crawling.check(site.url("/a&b"))).run.status == "succeeded"


async def test_a_cookie_gate_is_passed_and_its_cookie_goes_no_further(crawling, site):
    async def gated(request):
        return await (reply(body=html("Home", "/a")) if "pass" in request.cookies else redirect("/gate"))(request)

    site.pages = {"/": gated, "/gate": redirect("/", set_cookie="pass=1"), "/a": html(NOTICE)}
    # By name, because aiohttp's own jar keeps no cookies for an address and would hide a leak.
    assert (await crawling.check(f"http://localhost:{site.port}/", max_depth=1)).run.pages_processed == 2
    assert [seen.headers.get("Cookie") for seen in site.seen] == [None, None, None, "pass=1", None]


async def test_a_dropped_connection_gets_one_more_try_that_waits_for_a_token(crawling, site):
    site.pages["/"] = in_turn(raw(b""), html(NOTICE))
    assert (await crawling.check(site.url(), rate=2, concurrency=1)).run.status == "succeeded"
    robots, _, second = site.seen
    assert second.at - robots.at > 0.75


@pytest.mark.parametrize(
    ("name", "compress"), [("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstandard.compress)]
)
async def test_each_offered_compression_is_read_and_held_to_the_limit(crawling, site, name, compress):
    site.pages["/"] = html(NOTICE)
    await crawling.check(site.url())
    assert name in site.seen[-1].headers["Accept-Encoding"]
    site.pages["/"] = reply(body=compress(html(NOTICE).encode()), content_encoding=name)
    result = await crawling.check(site.url())
    assert (result.run.status, result.changes) == ("succeeded", [])
    site.pages["/"] = reply(body=compress(bytes(2_000_000)), content_encoding=name)
    assert "too large" in (await crawling.check(site.url())).run.error


async def test_a_padded_href_is_followed(crawling, site):
    site.pages = {"/": html("Home", f"\n    {site.url('/a')}\n  "), "/a": html(NOTICE)}
    assert (await crawling.check(site.url(), max_depth=1)).run.status == "succeeded"
    assert site.paths == ["/", "/a"]


async def test_a_link_is_relative_to_the_slash_that_a_redirect_added(crawling, site):
    site.pages = {"/": html("Home", "/shop"), "/shop": redirect("/shop/", 301), "/shop/": html("Shop", "goal")}
    site.pages["/shop/goal"] = html(NOTICE)
    assert (await crawling.check(site.url(), max_depth=2)).run.status == "succeeded"
    assert site.paths == ["/", "/shop", "/shop/", "/shop/goal"]
