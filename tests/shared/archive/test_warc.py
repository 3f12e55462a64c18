import gzip
import random
import zlib

import pytest
from pydantic import ValidationError

from sitewarden.archive import order, warc
from sitewarden.archive.selection import Selection
from sitewarden.settings import Settings
from tests.support.archives import History, answers, days_ago, exported, read_warc
from tests.support.crawling import Crawling
from tests.support.records import URL
from tests.support.site import html, raw, redirect, reply

PAGE = html("The lock is open.").encode()


async def test_a_reply_is_written_byte_for_byte_but_for_its_cookies(crawling, site):
    body = PAGE + "Grüße\r\n".encode("latin-1")
    lines = [b"HTTP/1.0 200 Very well", b"content-TYPE: text/html", b'ETag: "a"', b"X-a: 1", b"x-A: " + "é€".encode()]
    lines += [b"Content-Length: %d" % len(body), b"", body]
    site.pages["/"] = raw(b"\r\n".join([*lines[:2], b"Set-Cookie: session=secret", *lines[2:]]))
    await crawling.check(site.url())
    data = await exported(crawling.db)
    assert b"\r\n\r\n" + b"\r\n".join(lines) + b"\r\n\r\n" in data
    assert b"secret" not in data
    assert [record.type for record in read_warc(data)] == ["warcinfo", "response", "request"]


async def test_headers_that_describe_the_encoded_bytes_are_renamed(crawling, site):
    packed = gzip.compress(PAGE)
    head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-MD5: x\r\nTransfer-Encoding: chunked\r\n\r\n"
    site.pages["/"] = raw(head, b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed))
    await crawling.check(site.url())
    (response,) = answers(await exported(crawling.db))
    assert response.content == PAGE
    assert response.http.headers == [
        ("X-Archive-Orig-Content-Encoding", "gzip"),
        ("X-Archive-Orig-Content-MD5", "x"),
        ("X-Archive-Orig-Transfer-Encoding", "chunked"),
        ("Content-Length", str(len(PAGE))),
    ]


@pytest.mark.slow
async def test_the_largest_body_is_stored_compared_and_exported_though_it_does_not_compress(db, site):
    largest = Settings().max_body_bytes
    bodies = [random.Random(seed).randbytes(largest) for seed in (1, 2)]
    async with Crawling(db) as crawling:
        await crawling.add_crawler(max_body_bytes=largest)
        for body, types in zip(bodies, ([], ["content_changed"]), strict=True):
            site.pages["/"] = reply(body=body, content_type="application/octet-stream")
            assert (await crawling.check(site.url(), timeout=60)).types == types
    assert {hash(record.content) for record in answers(await exported(db))} == set(map(hash, bodies))


async def test_a_status_line_that_is_no_utf8_harms_nothing(crawling, site):
    site.pages["/"] = raw(b"HTTP/1.1 200 Tr\xe8s bien\r\nContent-Type: text/html\r\n\r\n" + PAGE)
    assert (await crawling.check(site.url())).run.status == "succeeded"
    (response,) = answers(await exported(crawling.db))
    assert (response.http.get_statuscode(), response.content) == ("200", PAGE)


async def test_a_request_is_written_without_its_credentials(crawling, site):
    site.pages["/a?b=c"] = PAGE
    given = {"headers": {"X-Key": "secret", "User-Agent": "Pilot"}, "cookies": {"id": "secret"}}
    await crawling.check(site.url("/a?b=c"), **given, basic_auth={"username": "u", "password": "p"})
    _, response, request = read_warc(await exported(crawling.db))
    sent = site.requests("/a?b=c")[0].headers
    assert (request.http.protocol, request.http.statusline) == ("GET", "/a?b=c HTTP/1.1")
    assert request.http.headers == [(name, sent[name]) for name in ("Host", "User-Agent", "Accept")]
    assert request.fields["WARC-Concurrent-To"] == response.fields["WARC-Record-ID"]


async def test_redirects_lead_to_the_page_in_the_archive_too(crawling, sites):
    site, other = sites(), sites("127.0.0.2")
    site.pages["/"] = redirect(other.url("/old"), 307)
    other.pages |= {"/old": reply(301, "Moved", location="new", set_cookie="a=secret"), "/new": PAGE}
    await crawling.check(site.url())
    first, second, page = answers(data := await exported(crawling.db))
    assert (first.url, first.http["Location"]) == (site.url(), other.url("/old"))
    assert "only the target" in first.fields["Sitewarden-Note"]
    assert (second.url, second.http.statusline) == (other.url("/old"), "301 Moved Permanently")
    assert (second.http["Location"], second.http["Content-Length"], second.content) == ("new", "0", b"")
    assert (page.url, page.content) == (other.url("/new"), PAGE)
    assert b"secret" not in data


async def test_a_redirect_to_itself_for_a_cookie_is_left_out(crawling, site):
    async def wants_a_cookie(request):
        return await (reply(body=PAGE) if request.cookies else redirect("/", set_cookie="a=b"))(request)

    site.pages["/"] = wants_a_cookie
    await crawling.check(site.url())
    assert [record.content for record in answers(await exported(crawling.db))] == [PAGE]


async def test_each_payload_is_written_once_and_its_repeats_as_revisits(db, monkeypatch):
    monkeypatch.setattr(order, "SNAPSHOTS_AT_ONCE", 4)
    history, moment = History(db), days_ago(5)
    first = await history.edit("a", b"same", days_ago(9))
    await history.edit("a", b"other", days_ago(8))
    for key in "abcd":
        await history.edit(key, b"same", moment)
    await history.edit("e", b"", moment)
    await history.edit("f", b"", moment)
    await History(db, 2).edit("z", b"another website's", moment)
    records = answers(await exported(db))
    responses = {record.content: record for record in records if record.type == "response"}
    revisits = [record for record in records if record.type == "revisit"]
    assert (set(responses), len(records)) == ({b"same", b"other", b""}, 8)
    assert sorted(record.url for record in revisits) == [URL + key for key in "abcd"]
    original = responses[b"same"].fields
    assert original["WARC-Date"] == f"{first.taken_at:%Y-%m-%dT%H:%M:%S.%fZ}"
    for revisit in revisits:
        assert revisit.fields.items() >= {
            ("WARC-Profile", "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"),
            ("WARC-Payload-Digest", original["WARC-Payload-Digest"]),
            ("WARC-Refers-To", original["WARC-Record-ID"]),
            ("WARC-Refers-To-Target-URI", URL + "a"),
            ("WARC-Refers-To-Date", original["WARC-Date"]),
        }


async def test_a_payload_that_several_websites_have_is_written_once_for_the_first(db, monkeypatch):
    monkeypatch.setattr(order, "SNAPSHOTS_AT_ONCE", 4)
    for website_id, numbers in ((1, range(9)), (2, range(3, 12)), (4, range(8, 9))):
        for number in numbers:
            await History(db, website_id).edit(f"{website_id}/{number}", b"%d" % number, days_ago(website_id))
    records = answers(await exported(db, [1, 2, 3, 4]))
    assert sorted(int(record.content) for record in records if record.type == "response") == [*range(12)]
    assert {r.url: r.fields["WARC-Refers-To-Target-URI"] for r in records if r.type == "revisit"} == {
        **{f"{URL}1/{number}": f"{URL}2/{number}" for number in range(3, 8)},
        **{f"{URL}{website_id}/8": f"{URL}4/8" for website_id in (1, 2)},
    }


async def test_a_crawl_has_each_url_once_also_those_that_it_merged(crawling, site):
    canonical = html("A weir.", head="<link rel=canonical href=/weir>")
    site.pages |= {"/old": redirect("/lock", 301), "/lock": PAGE, "/weir": canonical, "/weir?print": canonical}
    site.pages["/"] = html("Home.", "/lock", "/old", "/weir", "/weir?print")
    assert (await crawling.check(site.url(), max_depth=1)).run.pages_duplicate == 2
    records = answers(await exported(crawling.db))
    assert sorted(r.url for r in records) == [site.url(path) for path in ("/", "/lock", "/old", "/weir", "/weir?print")]
    assert sorted(r.type for r in records if "/weir" in r.url) == ["response", "revisit"]


async def test_a_selection_is_whole_in_itself(db):
    history = History(db)
    for key, content, age in (("a", b"1", 9), ("b", b"2", 9), ("a", b"2", 6), ("a", b"3", 3)):
        await history.edit(key, content, days_ago(age))

    async def taken(**selection):
        return sorted((record.url[-1], record.content) for record in answers(await exported(db, **selection)))

    assert await taken(since=days_ago(7)) == [("a", b"2"), ("a", b"3")]
    assert await taken(until=days_ago(7)) == [("a", b"1"), ("b", b"2")]
    assert await taken(latest=True) == [("a", b"3"), ("b", b"2")]
    assert await taken(latest=True, until=days_ago(4)) == [("a", b""), ("b", b"2")]
    assert await taken(since=days_ago(1)) == []


async def test_each_record_is_a_gzip_member_of_its_own(sqlite_db):
    await History(sqlite_db).edit("a", b"1", days_ago(1), screenshot=b"picture")
    data, members = await exported(sqlite_db, compressed=True), []
    while data:
        members += read_warc((stream := zlib.decompressobj(wbits=31)).decompress(data))[-1:]
        data = stream.unused_data
    assert [record.type for record in members] == ["warcinfo", "response", "request", "resource"]
    assert (members[-1].url, members[-1].content) == (f"urn:view:{URL}a", b"picture")


async def test_no_more_is_held_at_once_than_a_few_megabytes_or_one_body(sqlite_db, monkeypatch):
    monkeypatch.setattr(warc, "BYTES_AT_ONCE", 25_000)
    for number in range(6):
        await History(sqlite_db).edit(f"{number}", b"%d" % number * 10_000, days_ago(1))
    chunks = [chunk async for chunk in warc.Warc(sqlite_db, Selection(), compressed=False).chunks([1])]
    assert [len(answers(chunk)) for chunk in chunks] == [2, 2, 2]


async def test_a_snapshot_whose_body_is_gone_is_counted_and_left_out(sqlite_db):
    lost = await History(sqlite_db).edit("a", b"1", days_ago(1))
    await sqlite_db.snapshots.drop_bodies([lost.reply.body_id])
    file = warc.Warc(sqlite_db, Selection(), compressed=False)
    assert answers(b"".join([chunk async for chunk in file.chunks([1])])) == []
    assert (file.snapshots, file.missing) == (0, 1)


def test_a_date_covers_its_whole_day():
    day = Selection(since="2026-03-01", until="2026-03-01")
    times = ("2026-02-28T23:59:59", "2026-03-01t00:00:00z", "2026-03-02T00:59:59+01:00", "2026-03-02T00:00")
    assert [day.covers(Selection(since=time).since) for time in times] == [False, True, True, False]
    for wrong in ({"since": "2026"}, {"until": "yesterday at noon"}, {"since": "2026-03-02", "until": "2026-03-01"}):
        with pytest.raises(ValidationError):
            Selection(**wrong)
