"""What a browser loads must load, with the right bytes."""

import asyncio
import gzip
import random
import ssl
import zlib

import brotli
import pytest
import trustme
import zstandard
from aiohttp import web

from sitewarden.access import Access
from sitewarden_crawler.fetch import FetchError, Limits, Upload, crawling_session, fetch
from tests.support.fetching import MAX_BODY_BYTES, fetching
from tests.support.records import LOOPBACK
from tests.support.site import html, in_turn, raw, redirect, reply, tls

PAGE = b"<p>The north pier is open.</p>"
OK = b"HTTP/1.1 200 OK\r\n"
LENGTH = b"Content-Length: 30\r\n"
REST = LENGTH + b"\r\n" + PAGE
CHUNKS = b"\r\n1e\r\n" + PAGE + b"\r\n0\r\n\r\n"
CA = trustme.CA()
BUNDLE = CA.cert_pem.bytes().decode()

FRAMED = {
    "no reason": b"HTTP/1.1 200\r\n" + REST,
    "no status": b"HTTP/1.1\r\n" + REST,
    "no version": b"HTTP 200 OK\r\n" + REST,
    "lower case": b"http/1.1 200 ok\r\n" + REST,
    "odd version": b"HTTP/2 200\r\n" + REST,
    "wide status line": b"HTTP/1.1  200\tOK\r\n" + REST,
    "reason joined on": b"HTTP/1.1 200OK\r\n" + REST,
    "reason in Latin-1": b"HTTP/1.1 200 Tr\xe8s bien\r\n" + REST,
    "blank lines first": b"\r\n\r\n" + OK + REST,
    "byte-order mark first": b"\xef\xbb\xbf" + OK + REST,
    "bare LF": (OK + REST).replace(b"\r", b""),
    "bare CR": OK + b"X-A: b\r" + REST,
    "space before the colon": OK + b"Content-Length : 30\r\n\r\n" + PAGE,
    "space in a name": OK + b"Powered By: steam\r\n" + REST,
    "name in UTF-8": OK + "X-Größe: 1\r\n".encode() + REST,
    "no name": OK + b": a\r\n" + REST,
    "no colon": OK + b"Warning in line 3\r\n" + REST,
    "second status line": OK + OK + REST,
    "folded": OK + b"X-A: b,\r\n\tc\r\n" + REST,
    "control characters": OK + b"X-A: b\x01\x7f\0c\r\n" + REST,
    "500 headers": OK + b"Link: </a>\r\n" * 500 + REST,
    "two types": OK + b"Content-Type: text/html\r\n" * 2 + REST,
    "absurd date": OK + b"Date: Mon, 01 Jan 99999999999999999999 00:00:00 +9999\r\n" + REST,
    "length twice": OK + LENGTH + REST,
    "length as a list": OK + b"Content-Length: 30, 030\r\n\r\n" + PAGE,
    "length padded": OK + b"Content-Length: 30    \r\n\r\n" + PAGE,
    "more than its length": OK + REST + b"\n<!-- cached -->",
    "length and chunks": OK + b"Content-Length: 3\r\nTransfer-Encoding: chunked\r\n" + CHUNKS,
    "chunked twice": OK + b"Transfer-Encoding: chunked\r\n" * 2 + CHUNKS,
    "chunks with LF": OK + b"Transfer-Encoding: Chunked\r\n\r\n1E \n" + PAGE + b"\n0\n\n",
    "chunk extension and trailer": OK
    + b"Transfer-Encoding: chunked\r\n\r\n1e;a=b\r\n"
    + PAGE
    + b"\r\n0\r\nA: b\r\n\r\n",
    "junk after chunks": OK + b"Transfer-Encoding: chunked\r\n" + CHUNKS + b"<!-- cached -->",
    "identity transfer": OK + b"Transfer-Encoding: identity\r\n" + REST,
    "early hints": b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + OK + REST,
    "offers an upgrade": OK + b"Upgrade: h2,h2c\r\nConnection: Upgrade\r\n" + REST,
}
ENDED_BY_CLOSING = {
    "no length": b"HTTP/1.0 200 OK\r\n\r\n" + PAGE,
    "negative length": OK + b"Content-Length: -1\r\n\r\n" + PAGE,
    "empty length": OK + b"Content-Length:\r\n\r\n" + PAGE,
}
REPLIES = FRAMED | ENDED_BY_CLOSING


def bare_deflate(data):
    return zlib.compress(data, wbits=-15)


ENCODED = {
    "deflate": ("deflate", zlib.compress),
    "bare deflate": ("deflate", bare_deflate),
    "gzip called deflate": ("deflate", gzip.compress),
    "deflate called gzip": ("gzip", zlib.compress),
    "gzip called br": ("br", gzip.compress),
    "old name": ("X-GZIP", gzip.compress),
    "twice": ("gzip, gzip", lambda data: gzip.compress(gzip.compress(data))),
    "named twice": ("gzip, gzip", gzip.compress),
    "two kinds": ("zstd,br", lambda data: brotli.compress(zstandard.compress(data))),
    "no trailer": ("gzip", lambda data: gzip.compress(data)[:-8]),
    "junk after": ("gzip", lambda data: gzip.compress(data) + b"\n<!-- cached -->"),
    "two members": ("gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
    "two frames": ("zstd", lambda data: zstandard.compress(data[:9]) + zstandard.compress(data[9:])),
    "a charset": ("UTF-8", bytes),
    "identity": ("identity, gzip", gzip.compress),
}


@pytest.fixture
async def get():
    async with fetching() as get:
        yield lambda url, **access: get(url, obey_robots=False, **access)


@pytest.mark.parametrize("name", REPLIES)
async def test_a_sloppy_reply_loads_whole_or_in_pieces(site, name):
    answer, hang_up = REPLIES[name], name in ENDED_BY_CLOSING
    step = max(7, len(answer) // 20)
    pieces = [answer[at : at + step] for at in range(0, len(answer), step)]
    for parts in ([answer], pieces):
        site.pages["/"] = raw(*parts, hang_up=hang_up)
        async with fetching() as get:
            capture = await get(site.url(), obey_robots=False)
        assert (capture.status, capture.body) == (200, PAGE)


async def test_a_repaired_head_keeps_its_status_and_its_sound_headers(get, site):
    site.pages["/"] = raw(b"http/1.1  410 gone\nBad Name: 1\nX-Frame-Options : DENY\nX-A: b,\n  c\n\n")
    with pytest.raises(FetchError, match="HTTP 410") as failure:
        await get(site.url())
    assert failure.value.reply.headers == (("x-frame-options", "DENY"), ("x-a", "b, c"))


async def test_bytes_past_the_end_of_one_reply_are_never_taken_for_the_next(get, site):
    smuggled = OK + b"Content-Length: 6\r\n\r\nforged"
    site.pages = {"/": raw(OK + REST + smuggled, hang_up=False), "/next": "next"}
    site.pages["/late"] = raw(OK + REST, smuggled, hang_up=False)
    for path in ("/", "/late"):
        assert (await get(site.url(path))).body == PAGE
        await asyncio.sleep(0.1)
        assert (await get(site.url("/next"))).body == b"next"


@pytest.mark.parametrize("tail", [b"</body></html>\n", b'<a href="http://a">\n\n</a>', b'"http://a">\n\n</a>', b"</p>"])
async def test_the_late_end_of_one_reply_neither_fails_nor_becomes_the_next(get, site, tail):
    site.pages = {"/": reply(body=PAGE), "/next": in_turn(raw(tail, OK + REST, hang_up=False), "next")}
    await get(site.url())
    assert (await get(site.url("/next"))).body == b"next"
    assert [seen.client_port == site.seen[0].client_port for seen in site.seen] == [True, True, False]


async def test_a_line_end_after_one_reply_does_not_cost_the_next_a_request(get, site):
    site.pages = {"/": "Home", "/next": raw(b"\r\n", OK + REST)}
    await get(site.url())
    assert ((await get(site.url("/next"))).body, site.paths) == (PAGE, ["/", "/next"])


async def test_a_body_that_comes_with_the_reply_to_a_head_request_is_not_the_next_reply(site):
    async def answer(request):
        request.transport.write(OK + b"Content-Length: %d\r\n\r\n" % len(OK + REST))
        await asyncio.sleep(0.05)
        return await raw(OK + REST, hang_up=False)(request)

    site.pages = {"/": answer, "/next": "next"}
    async with crawling_session(LOOPBACK) as session:
        await fetch(session, site.url(), {}, Limits(2, 1000), Access(), Upload("HEAD", b""))
        await asyncio.sleep(0.2)
        assert (await fetch(session, site.url("/next"), {}, Limits(2, 1000), Access())).body == b"next"


async def test_a_long_body_in_chunks_of_any_size_arrives_whole_and_keeps_its_connection(get, site):
    chance = random.Random(0)
    chunks = [chance.randbytes(size) for size in [1, 2, 70_000, 600_000, *chance.choices(range(1, 300), k=500)]]

    async def streamed(request):
        response = web.StreamResponse()
        await response.prepare(request)
        for chunk in chunks:
            await response.write(chunk)
        return response

    site.pages["/"] = streamed
    assert [(await get(site.url())).body for _ in range(2)] == [b"".join(chunks)] * 2
    assert site.seen[0].client_port == site.seen[1].client_port


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (OK + b"Content-Length: 3\r\n" + REST, "Content-Length headers that disagree"),
        (OK + b"X-A: b\r\n" * 40_000, "over the limit of 262,144 bytes"),
        (OK + b"Set-Cookie: a=" + b"sesame" * 11_000 + b"\r\n" + REST, "more than 65536 bytes"),
        (PAGE, "does not start with a status line"),
        (OK + b"Transfer-Encoding: chunked\r\n" + CHUNKS[:-5], "cut short"),
        (OK + b"Transfer-Encoding: chunked\r\n" + CHUNKS.replace(b"1e", b"1a"), "malformed|cut short"),
        (OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(PAGE)[:-12], "decompress"),
        (OK + b"Content-Encoding: br\r\n\r\n" + brotli.compress(PAGE)[:-5], "decompress"),
        (OK + b"Content-Encoding: zstd\r\n\r\n" + zstandard.compress(PAGE)[:-5], "decompress"),
        (OK + b"Content-Encoding: gzip,gzip,gzip,gzip,gzip\r\n\r\n" + gzip.compress(PAGE), "decompress"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_reply_whose_content_is_in_doubt_fails_with_the_cause(get, site, answer, reason):
    site.pages["/"] = raw(answer)
    with pytest.raises(FetchError, match=reason) as failure:
        await get(site.url())
    assert "sesame" not in str(failure.value)


@pytest.mark.parametrize(("label", "pack"), ENCODED.values(), ids=ENCODED)
async def test_a_body_is_unpacked_however_it_is_labelled_and_held_to_the_limit(get, site, label, pack):
    for body in (PAGE, random.Random(0).randbytes(300_000), bytes(MAX_BODY_BYTES)):
        site.pages["/"] = reply(body=pack(body), content_encoding=label)
        assert (await get(site.url())).body == body
    site.pages["/"] = reply(body=pack(bytes(MAX_BODY_BYTES + 1)), content_encoding=label)
    with pytest.raises(FetchError, match="too large"):
        await get(site.url())


@pytest.mark.parametrize(
    ("head", "path"),
    [
        (b"302 Found\r\nLocation: /caf\xe9", "/caf%E9"),
        ("302 Found\r\nLocation: /café?é".encode(), "/caf%C3%A9?%C3%A9"),
        (b"302 Found\r\nlocation:   /a b#top ", "/a%20b"),
        (b"301 Moved\r\nLocation: /a\r\nLocation: /a", "/a"),
        (b"302 Found\r\nLocation: /a\r\nContent-Length: 99", "/a"),
        (b"302 Found\r\nLocation: /a\r\nContent-Encoding: gzip\r\n\r\nMoved", "/a"),
        (b"200 OK\r\nRefresh: 0;url=/a", "/a"),
        (b"200 OK\r\nRefresh: 0; URL='a'", "/a"),
    ],
)
async def test_a_sloppy_redirect_leads_where_a_browser_goes(get, site, head, path):
    site.pages = {"/": raw(b"HTTP/1.1 " + head + b"\r\n\r\n"), path: PAGE}
    capture = await get(site.url())
    assert (capture.url, capture.body, capture.redirects) == (site.url(path), PAGE, (site.url(),))


async def test_a_redirect_whose_body_never_ends_is_followed(get, site):
    site.pages = {"/": raw(b"HTTP/1.1 302 Found\r\nLocation: /a\r\n\r\nMoved", hang_up=False), "/a": PAGE}
    assert (await get(site.url())).body == PAGE


@pytest.mark.parametrize(
    ("refresh", "body"), [("30; url=/a", ""), ("0", ""), ("0; url=/", ""), ("0; url=/a", html("A download " * 100))]
)
async def test_a_refresh_that_is_no_redirect_leaves_the_page_as_it_is(get, site, refresh, body):
    site.pages["/"] = reply(body=body, refresh=refresh)
    assert (await get(site.url())).header("refresh") == refresh
    assert site.paths == ["/"]


async def test_an_error_keeps_its_status_when_its_body_is_broken(get, site):
    site.pages = {"/": redirect("/a"), "/a": raw(b"HTTP/1.1 404 Not Found\r\nContent-Length: 99\r\n\r\nNo")}
    with pytest.raises(FetchError, match="HTTP 404"):
        await get(site.url())


async def test_tls_that_ends_without_close_notify_loads(get, sites):
    async def abrupt(request):
        request.transport.write(ENDED_BY_CLOSING["no length"])
        await asyncio.sleep(0.05)
        request.transport.abort()
        return web.Response()

    site = sites(tls=tls(CA))
    site.pages["/"] = abrupt
    assert (await get(site.url(), ca_bundle=BUNDLE)).body == PAGE


@pytest.mark.parametrize("cipher", ["AES128-GCM-SHA256", "ECDHE-RSA-AES128-SHA"])
async def test_an_older_cipher_that_browsers_offer_loads(get, sites, cipher):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    CA.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA).configure_cert(context)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(cipher)
    site = sites(tls=context)
    site.pages["/"] = PAGE
    assert (await get(site.url(), ca_bundle=BUNDLE)).body == PAGE
