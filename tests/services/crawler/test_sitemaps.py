import gzip

import pytest

from sitewarden.detect import Capture, Unreadable
from sitewarden_crawler import sitemaps
from sitewarden_crawler.sitemaps import read_sitemap
from tests.support.site import html, reply

XMLNS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'


def urlset(*urls):
    return f"<urlset {XMLNS}>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


def index(*urls):
    return f"<sitemapindex {XMLNS}>{''.join(f'<sitemap><loc>{url}</loc></sitemap>' for url in urls)}</sitemapindex>"


def listed(body):
    found = read_sitemap(Capture("https://harbour.example/sitemap.xml", body))
    return [url.removeprefix("https://harbour.example") for url in found.urls]


def test_urls_come_newest_first_without_those_of_images():
    body = f"""<urlset {XMLNS} xmlns:i="http://www.google.com/schemas/sitemap-image/1.1">
        <url><loc>/undated?a=1&b=2</loc><lastmod>soon</lastmod><i:image><i:loc>/a.png</i:loc></i:image></url>
        <url><loc> /old </loc><lastmod>2026-01-05</lastmod></url>
        <url><loc>/new</loc><lastmod>2026-01-04T23:00:00-02:00</lastmod></url><url><loc/></url></urlset>"""
    assert listed(body.encode()) == ["/new", "/old", "/undated?a=1&b=2"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plain_list_is_a_sitemap(encoding):
    assert listed("https://harbour.example/a\r\n\r\nhttps://harbour.example/é".encode(encoding)) == ["/a", "/%C3%A9"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (html("Not found").encode(), "not a sitemap"),
        (b'<!DOCTYPE a [<!ENTITY e "x">]><urlset>&e;</urlset>', "not a sitemap"),
        (b"\x1f\x8b damaged beyond the header", "damaged"),
        (gzip.compress(b"https://harbour.example/a\n" * 9)[:-9], "cut short"),
        (gzip.compress(bytes(60_000_000), 1), "more than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_sitemap_is_refused_with_the_cause(body, cause):
    with pytest.raises(Unreadable, match=cause):
        listed(body)


async def test_a_sloppy_gzipped_sitemap_is_found_through_robots_txt_and_an_index(crawling_on_each, sites):
    site, other = sites(), sites("127.0.0.2")
    sloppy = '\n<?xml version="1.0"?>' + urlset(f"<![CDATA[{site.url('/a')}]]>", other.url("/b"), site.url())
    site.pages = {
        "/robots.txt": f"Sitemap: {site.url('/index.xml')}\nSitemap: {other.url('/map.xml')}",
        "/index.xml": index(site.url("/pages.gz"), site.url("/index.xml"), site.url("/nested.xml")),
        "/nested.xml": index(site.url("/deeper.xml")),
        "/pages.gz": reply(body=gzip.compress(sloppy.encode()), content_type="application/octet-stream"),
        "/": html("Home"),
        "/a": html("A", "/a1"),
        "/a1": html("A1", "/too-deep"),
    }
    run = (await crawling_on_each.check(site.url(), sitemap=True, max_depth=1, concurrency=1)).run
    assert site.paths == ["/", "/index.xml", "/pages.gz", "/nested.xml", "/a", "/a1"]
    assert (run.status, run.pages_discovered, run.pages_processed, other.seen) == ("succeeded", 3, 3, [])


async def test_listed_pages_are_watched_added_and_removed_and_outlast_a_broken_sitemap(crawling, site):
    site.pages = {"/": html("Home"), "/a": html("It is open."), "/b": html("B"), "/sitemap.xml": urlset("/a", "/b")}
    assert [(await crawling.check(site.url(), sitemap=wanted)).changes for wanted in (False, True)] == [[], []]
    site.pages |= {"/sitemap.xml": urlset("/a", "/c"), "/b": reply(404), "/c": html("C")}
    assert (await crawling.check(site.url(), sitemap=True)).types == ["page_added", "page_removed"]
    site.pages |= {"/sitemap.xml": reply(500), "/a": html("It is closed.")}
    result = await crawling.check(site.url(), sitemap=True)
    assert (result.run.status, result.types) == ("succeeded", ["text_changed"])
    assert [note.reason for note in result.run.notes] == [
        "this sitemap could not be read: HTTP 500 Internal Server Error"
    ]


async def test_a_sitemap_past_the_limit_is_used_in_part_and_named(crawling, site, monkeypatch):
    monkeypatch.setattr(sitemaps, "MAX_URLS", 1)
    site.pages = {"/": html("Home"), "/a": html("A"), "/sitemap.xml": urlset("/a", "/b")}
    run = (await crawling.check(site.url(), sitemap=True)).run
    assert (run.pages_processed, run.notes[0].reason) == (2, "only 1 of the 2 URLs in this sitemap are used")
