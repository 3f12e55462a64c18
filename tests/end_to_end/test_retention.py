import html as markup
import re
import urllib.error
import urllib.request

import pytest

from sitewarden_api import sign_in_link
from tests.support.archives import answers
from tests.support.processes import sitewarden, wait_for
from tests.support.site import html, reply

pytestmark = pytest.mark.slow

HISTORY = re.compile(r'(?:href|src)="(/(?:changes|runs|snapshots|websites/\d+)(?:/[^"#]*)?)[#"]')


def walk(api, start):
    """The status of each dashboard page about history that links lead to."""
    browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
    browser.open(sign_in_link(api.url, api.token)).close()
    statuses, waiting = {}, [start]
    while waiting:
        if (path := waiting.pop()) not in statuses:
            try:
                with browser.open(api.url + path) as page:
                    statuses[path], text = page.status, page.read().decode(errors="replace")
                waiting += map(markup.unescape, HISTORY.findall(text))
            except urllib.error.HTTPError as error:
                statuses[path] = error.code
    return statuses


def test_what_retention_keeps_can_be_browsed_searched_exported_and_compared_with(embedded, site, tmp_path):
    limits = {"max_snapshots": 1, "max_changes": 1, "max_runs": 1}
    site.pages["/still"] = html("The heron waits.")
    website = embedded.watch(site.url(), max_depth=1, archive=True, retention=limits)
    words = ("open", "shut", "flooded", "drained")
    versions = [html(f"The lock is {word}. <img src=a.png>", "/still") for word in words]
    for word, version in zip(words, versions, strict=True):
        site.pages |= {"/": version, "/a.png": reply(body=word, content_type="image/png")}
        embedded.crawl(website)
    embedded.alerts(3)
    done = sitewarden("prune", settings=embedded.settings)
    assert done.stdout.endswith("removed 2 changes, 5 snapshots and 3 runs\n"), done.stderr

    (change,) = embedded.changes(website)
    statuses = walk(embedded.processes[0], f"/changes/{change['id']}")
    assert {path: status for path, status in statuses.items() if status != 200} == {}
    assert sum(bool(re.fullmatch(r"/snapshots/\w+", path)) for path in statuses) == 3
    wait_for(lambda: embedded.search("drained"))

    sitewarden("export", "warc", "-o", file := tmp_path / "kept.warc", settings=embedded.settings)
    kept = {versions[2].encode(), versions[3].encode(), site.pages["/still"].encode(), b"drained"}
    assert {record.content for record in answers(file.read_bytes())} == kept

    site.pages["/still"] = html("The heron flies.")
    embedded.crawl(website)
    newest = embedded.changes(website)[0]
    assert (newest["old"], newest["new"]) == ("The heron waits.", "The heron flies.")
