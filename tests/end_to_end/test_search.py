import json
import signal
import urllib.request
from urllib.error import HTTPError

import pytest

from tests.support.processes import Process, sitewarden, wait_for
from tests.support.searching import numbered, page

QUICK = "--depth", "1", "--rate", "500", "--quiet"


def links(*arguments, **options):
    done = sitewarden("search", *arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return [hit["link"] for hit in json.loads(done.stdout)]


def with_a_start(site, pages):
    site.pages |= {"/": page("Start.", links=[(path, "more") for path in pages]), **pages}
    return site


def test_the_command_finds_what_a_check_stored_and_says_what_it_corrected(site, tmp_path):
    assert links("herring") == []
    with_a_start(site, {"/fish": page("Fresh herring\x1b[31m today.", "Fish")})
    assert sitewarden("check", site.url(), *QUICK).returncode == 0
    assert not (tmp_path / "data/index").exists()
    done = sitewarden("search", "fresh", "hering")
    assert done.stdout == f"Fish\n  {site.url('/fish')}\n  Fresh herring[31m today.\n\n"
    assert "fresh herring" in done.stderr
    refused = sitewarden("search", "site:[")
    assert (refused.returncode, "takes a host" in refused.stderr) == (2, True)


def test_serve_can_do_without_an_index(tmp_path):
    serve = Process(
        tmp_path / "serve.log", "serve", settings={"SITEWARDEN_SEARCH": "false", "SITEWARDEN_ADMIN_TOKEN": "t"}
    )
    try:
        status, problem = serve.wait_until_ready().request("/api/v1/search?query=herring")
    finally:
        serve.stop(signal.SIGKILL)
    assert (status, "SITEWARDEN_SEARCH" in problem) == (503, True)
    assert [path.name for path in (tmp_path / "data").iterdir() if path.is_dir()] == ["locks"]


@pytest.mark.slow
def test_beside_serve_all_is_searchable_when_crawl_returns_and_during_a_rebuild(embedded, site):
    with_a_start(site, {"/fish": page("Fresh herring.")})
    assert embedded.search("herring") == []
    assert sitewarden("crawl", site.url(), *QUICK).returncode == 0
    assert embedded.search("herring") == [site.url("/fish")]
    assert "found: 2" in sitewarden("reindex").stderr
    site.pages["/fish"] = page("Fresh haddock.")
    embedded.crawl(embedded.watch(site.url("/fish")))
    wait_for(lambda: embedded.search("haddock") == [site.url("/fish")])


@pytest.mark.slow
def test_shards_and_replicas_as_processes(crawlers_only, site, tmp_path):
    def start(name, *command, **settings):
        own = {f"SITEWARDEN_{key.upper()}": str(value) for key, value in (settings | {"data": tmp_path / name}).items()}
        process = Process(tmp_path / f"{name}.log", "service", *command, settings=crawlers_only.settings | own)
        crawlers_only.processes.append(process)
        return process

    def indexer(name, shard):
        return start(name, "indexer", index_shard=shard, index_shards=2)

    def search(query):
        """The total, and whether it is partial."""
        try:
            with urllib.request.urlopen(f"{api.url}/api/v1/search?query={query}") as reply:
                return int(reply.headers["Sitewarden-Total"]), "Sitewarden-Partial" in reply.headers
        except HTTPError as error:
            return error.code

    def pages_of(process):
        lines = process.request("/metrics")[1].splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith("sitewarden_index_pages"))

    api, _ = start("api", "api", search_cache_mb=0).wait_until_ready(), start("crawler", "crawler")
    assert search("berth") == 503
    first, second, other = indexer("a", 0), indexer("b", 0), indexer("c", 1)
    website = crawlers_only.watch(with_a_start(site, numbered(30)).url(), max_depth=1, public_search=True)
    crawlers_only.crawl(website)
    wait_for(lambda: pages_of(first) == pages_of(second) == 31 - pages_of(other))
    wait_for(lambda: search("berth") == (30, False))

    first.stop(signal.SIGKILL)
    assert {search(f"berth+{number}") for number in range(30)} == {(1, False)}
    site.pages |= {path: text.replace("Berth", "Mooring") for path, text in numbered(30).items()}
    crawlers_only.crawl(website)
    wait_for(lambda: search("mooring") == (30, False))
    second.stop(signal.SIGKILL)
    total, partial = search("mooring")
    assert (0 < total < 30, partial) == (True, True)

    # The first comes back and makes up for what it missed, and a new replica of the other shard fills itself.
    _, new = indexer("a", 0), indexer("d", 1)
    wait_for(lambda: pages_of(new) == pages_of(other))
    assert other.stop() == 0
    wait_for(lambda: search("mooring") == (30, False))
    sitewarden("reindex", settings=crawlers_only.settings)
    wait_for(lambda: any(event["event"] == "index rebuilt" for event in new.events))
    assert search("mooring") == (30, False)
