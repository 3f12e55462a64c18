import gzip
import json
import signal
import urllib.request

import pytest
from playwright.sync_api import sync_playwright

from sitewarden_crawler.render.installation import find_browser
from tests.end_to_end.conftest import Installation
from tests.support.archives import answers
from tests.support.buckets import s3, s3_server  # noqa: F401
from tests.support.processes import sitewarden, wait_for
from tests.support.rendering import scripted
from tests.support.site import html, redirect, reply
from tools import browser, replay

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("servers")]

SVG = "<svg xmlns='http://www.w3.org/2000/svg' width='7' height='7'/>"


def read(url, token=None):
    with urllib.request.urlopen(urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})) as answer:
        return answer.read()


def test_pywb_replays_a_page_with_its_assets_a_revisit_a_redirect_and_a_rendered_page(sites, tmp_path):
    site, cdn = sites(), sites("127.0.0.2")
    head = "<link rel=stylesheet href=/s.css><script defer src=/app.js></script>"
    page = html(f"<img src={cdn.url('/a.svg')}><img srcset='/b.svg 1x'>", "/copy", "/old", "/folder", head=head)
    site.pages |= {"/": reply(body=gzip.compress(page.encode()), content_encoding="gzip"), "/copy": page}
    site.pages |= {"/old": redirect("/new", 301), "/new": html("Moved here.")}
    site.pages |= {"/folder": redirect("/folder/", 301), "/folder/": html("A folder.")}
    site.pages["/s.css"] = reply(body=f"@import '{cdn.url('/more.css')}';", content_type="text/css")
    site.pages["/app.js"] = reply(body="document.title = 'Scripted'", content_type="text/javascript")
    site.pages["/b.svg"] = cdn.pages["/a.svg"] = reply(body=SVG, content_type="image/svg+xml")
    site.pages["/built"] = scripted("say('built' + 'here')")
    cdn.pages["/more.css"] = reply(body="h1 {color: rgb(1, 2, 3)}", content_type="text/css")
    settings = {"SITEWARDEN_ALLOW_NETWORKS": "127.0.0.0/8", "SITEWARDEN_BROWSER": find_browser(browser.executable())}
    for arguments in (["crawl", site.url(), "--archive", "--depth", 1], ["check", site.url("/built"), "--render"]):
        assert sitewarden(*arguments, "--rate", 100, settings=settings).returncode == 0
    site.close()
    cdn.close()

    file = tmp_path / "site.warc.gz"
    assert sitewarden("export", "warc", "--output", file).returncode == 0
    types = {record.url: record.type for record in answers(file.read_bytes())}
    assert (types[site.url("/copy")], types[site.url("/built")]) == ("revisit", "resource")
    assert {types[site.url("/b.svg")], types[cdn.url("/a.svg")]} == {"response", "revisit"}
    replay.install()
    with replay.replaying(file, tmp_path) as collection, sync_playwright() as driver:
        assert read(f"{collection}/id_/{site.url()}") == read(f"{collection}/id_/{site.url('/copy')}") == page.encode()
        for path, text in (("/old", b"Moved here."), ("/folder", b"A folder."), ("/built", b"builthere;")):
            assert text in read(f"{collection}/mp_/{site.url(path)}")
        tab = driver.chromium.launch(executable_path=settings["SITEWARDEN_BROWSER"]).new_page()
        tab.goto(f"{collection}/{site.url('/copy')}")
        frame = wait_for(lambda: tab.query_selector("iframe").content_frame())
        frame.wait_for_function("document.title == 'Scripted' && document.readyState == 'complete'")
        assert frame.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(1, 2, 3)"
        assert frame.evaluate("[...document.images].map(image => image.naturalWidth)") == [7, 7]


@pytest.fixture
def with_s3(s3, monkeypatch):  # noqa: F811
    for name, value in s3.settings.items():
        monkeypatch.setenv(name, value)
    return s3


def test_services_archive_into_a_bucket_and_are_not_ready_without_it(with_s3, servers, manual, sites, tmp_path):
    fleet = Installation(tmp_path, [["service", "api"], ["service", "crawler"]], servers, sites())
    try:
        fleet.start()
        website, api = fleet.watch(manual.url("/library/json.html"), archive=True), fleet.processes[0]
        assert fleet.crawl(website)["status"] == "succeeded"
        records = {r.url: r.content for r in answers(read(f"{api.url}/api/v1/websites/{website}/warc", api.token))}
        for path in ("/library/json.html", "/_static/basic.css", "/_static/py.svg", "/_static/doctools.js"):
            assert records[manual.url(path)] == read(manual.url(path))
        assert len(with_s3.objects) >= 3
        assert json.loads(api.request("/readyz")[1])["checks"]["object storage"] == "ok"

        done = sitewarden("export", "warc", "-o", tmp_path / "no.warc", settings=servers | {"SITEWARDEN_S3_URL": ""})
        assert (done.returncode, "SITEWARDEN_S3_URL is not set" in done.stderr) == (2, True)
        assert list(tmp_path.glob("*no.warc*")) == []

        with_s3.server.stop()
        status, text = api.request("/readyz")
        assert (status, "it does not answer" in json.loads(text)["checks"]["object storage"]) == (503, True)
        done = sitewarden("check", manual.url())
        assert (done.returncode, f"the object storage at {with_s3.url} cannot be used" in done.stderr) == (2, True)
    finally:
        fleet.stop(signal.SIGKILL)
