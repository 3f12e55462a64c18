from xml.etree import ElementTree

import feedparser
from selectolax.lexbor import LexborHTMLParser
from yarl import URL as Url

from sitewarden.catalog.feeds import Feeds
from sitewarden.messages import Opinion
from sitewarden.severity import Severity
from sitewarden.websites import WebsiteInput
from tests.support.dashboard import HOSTILE, signed_in
from tests.support.records import URL

ATOM = {"": "http://www.w3.org/2005/Atom"}


async def fetch(api, url, **headers):
    return await api.client.get(Url(url).path, headers=headers)


async def read(api, url):
    reply = await fetch(api, url)
    body = await reply.read()
    headers = {"content-type": reply.headers["Content-Type"]}
    parsed = feedparser.parse(body, response_headers=headers, sanitize_html=False, resolve_relative_uris=False)
    assert (parsed.version, parsed.get("bozo_exception")) == ("atom10", None)
    root = ElementTree.fromstring(body)
    assert root.findtext("author/name", namespaces=ATOM)
    for element in (root, *root.findall("entry", ATOM)):
        assert [len(element.findall(name, ATOM)) for name in ("id", "title", "updated")] == [1, 1, 1]
    return parsed


def change_ids(parsed):
    return [entry.link.rpartition("/changes/")[2] for entry in parsed.entries]


async def test_a_feed_has_its_own_websites_changes_from_its_severity_up(api):
    for name in ("Harbour", "Ferry"):
        await api("POST", "/websites", {"url": URL, "name": name})
    wanted = ({}, {"websiteId": 2}, {"min_severity": "high"})
    urls = [(await api("POST", "/feeds", body, expect=201))["url"] for body in wanted]
    assert (await read(api, urls[0])).entries == []
    fields = ({"severity": "high"}, {"website_id": 2}, {"severity": "info"}, {"customer_id": 2})
    high, ferry, *_ = [await api.found(**more) for more in fields]
    feeds = [await read(api, url) for url in urls]
    assert [*map(change_ids, feeds)] == [[ferry.id, high.id], [ferry.id], [high.id]]
    [entry] = feeds[1].entries
    assert (feeds[1].feed.title, entry.title) == ("Changes on Ferry", "Low: text changed on Ferry")
    assert entry.updated_parsed[:6] == feeds[1].feed.updated_parsed[:6] == ferry.detected_at.timetuple()[:6]
    assert ("<del>open</del>" in entry.content[0].value, "<ins>shut</ins>" in entry.content[0].value) == (True, True)


async def test_links_follow_the_public_url_or_the_request_and_ids_follow_neither(api, replica):
    change, public = await api.found(), await replica(public_url="https://watch.example/")
    url = (await public("POST", "/feeds", {}))["url"]
    here, there = await read(api, url), await read(public, url)
    assert [link.href for link in there.feed.links] == [url, "https://watch.example/"]
    assert there.entries[0].link == f"https://watch.example/changes/{change.id}"
    assert here.entries[0].link == str(api.client.make_url(f"/changes/{change.id}"))
    assert (here.feed.id, here.entries[0].id) == (there.feed.id, there.entries[0].id)


async def test_a_reader_gets_304_until_something_in_the_feed_differs(api):
    url, change = (await api("POST", "/feeds", {}))["url"], await api.found()
    tag = (await fetch(api, url)).headers["ETag"]
    await api.found(severity="info")
    for known in (tag, f'"other", W/{tag}'):
        assert (await fetch(api, url, **{"If-None-Match": known})).status == 304
    opinion = Opinion(type="closure", severity="high", reason="Boats cannot land.", model="small")
    await api.backend.db.changes.set_opinion(change.id, opinion, Severity.HIGH)
    assert "Boats cannot land." in await (await fetch(api, url, **{"If-None-Match": tag})).text()


async def test_hostile_text_stays_text_and_what_xml_forbids_is_replaced(api):
    text, safe = f"{HOSTILE}\x00\x0b\x1b\uffff港🚢", f"{HOSTILE}\ufffd\ufffd\ufffd\ufffd港🚢"
    await api("POST", "/websites", {"url": URL, "name": text})
    await api.found(urls=["javascript:alert(1)", URL], type=text, reason=text, old=None, new=text)
    parsed = await read(api, (await api("POST", "/feeds", {"website_id": 1}))["url"])
    [entry] = parsed.entries
    assert (parsed.feed.title, entry.summary, entry.summary_detail.type) == (f"Changes on {safe}", safe, "text/plain")
    content = LexborHTMLParser(entry.content[0].value)
    assert (content.css_first("ins").text(), content.css("script, img")) == (safe, [])
    assert [link.attributes["href"] for link in content.css("a")] == [URL]


async def test_a_feed_is_bounded(api):
    urls = [f"{URL}{number}{'x' * 2000}" for number in range(9)]
    changes = [await api.found(urls=urls, old="a" * 20_000, new="b" * 20_000, reason="c" * 9000) for _ in range(51)]
    url = (await api("POST", "/feeds", {}))["url"]
    assert change_ids(await read(api, url)) == [change.id for change in changes[:0:-1]]
    assert len(await (await fetch(api, url)).read()) < 250_000


async def test_a_secret_is_shown_once_opens_nothing_else_and_is_revoked_in_the_dashboard(api):
    await api("POST", "/websites", {"url": URL, "name": "Harbour"})
    visitor = await (await signed_in(api)).follow("Feeds")
    [url] = (await visitor.press("Create feed", website_id=1, min_severity="high")).values("#secret", "value")
    secret, feeds = Url(url).name.removesuffix(".atom"), await api("GET", "/feeds")
    assert [(feed["website_id"], feed["min_severity"]) for feed in feeds["items"]] == [(1, "high")]
    assert secret not in (await visitor.open("/feeds")).html + str(feeds)
    await api("GET", "/changes", token=secret, expect=401)
    assert (await read(api, url)).feed.title == "Changes on Harbour"
    await visitor.press("Revoke")
    assert (await fetch(api, url)).status == 404


async def test_a_feed_is_stored_for_its_customer_and_goes_with_its_website(catalog):
    feeds, website = Feeds(catalog.engine), await catalog.websites.add(1, WebsiteInput(url=URL))
    (one, secret), (every, _) = [await feeds.add(1, number, Severity.HIGH) for number in (website.id, None)]
    assert (await feeds.opened_by(secret), await feeds.opened_by(secret.upper())) == (one, None)
    assert (await feeds.page(1, one.id, 9), await feeds.page(2, 0, 9)) == ([every], [])
    await catalog.websites.delete(website.id)
    assert [await feeds.delete(customer, every.id) for customer in (2, 1, 1)] == [False, True, False]
    assert await feeds.page(1, 0, 9) == []
