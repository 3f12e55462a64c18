import csv
import gzip
import json

import pytest

from tests.support.mining import ESSAY, SHOP, article, prose
from tests.support.processes import report_of, sitewarden, wait_for
from tests.support.site import html


@pytest.fixture
def shop(site):
    site.pages |= {"/": html("Index", "/list", "/copy", "/copy?utm_source=x"), "/list": SHOP}
    site.pages |= {"/copy": article(f"{prose(1, 200)}\n{ESSAY}"), "/shop/rope": html("Rope", "/list")}
    return site


def printed(*arguments, **options):
    done = sitewarden(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_crawl_finds_a_copy_and_is_exported_and_ranked(shop, tmp_path):
    (essay := tmp_path / "essay.txt").write_text(ESSAY)
    assert "essay.txt (112 words)" in printed("originals", "add", "--file", essay)
    rules = ("--extract", "sku=each:.item@data-sku", "--extract", "name=h2")
    _, report = report_of("crawl", shop.url(), "--depth", 2, "--rate", 200, *rules)
    assert [(change["type"], change["urls"]) for change in report["changes"]] == [
        ("original_reproduced", [shop.url("/copy")])
    ]
    printed("export", "csv", "--output", file := tmp_path / "records.csv.gz")
    with gzip.open(file, "rt", newline="") as text:
        assert [row[1:] for row in csv.reader(text)] == [["sku", "name"], ["r1", "Rope"], ["a1", "'=Anchor"]]
    pages = list(map(json.loads, printed("export", "jsonl", "--what", "pages", "--output", "-").splitlines()))
    assert (len(pages), max(pages, key=lambda page: page["rank"])["url"]) == (4, shop.url("/list"))


@pytest.mark.slow
def test_a_command_searches_the_stored_pages_and_the_next_crawl_tells(shop):
    crawl = ("crawl", shop.url(), "--depth", 2, "--rate", 200)
    report_of(*crawl)
    added = json.loads(printed("originals", "add", "--text", ESSAY, "--name", "Keeper", "--json"))
    assert [(found["url"], found["overlap"]) for found in added["reproductions"]] == [(shop.url("/copy"), 1)]
    assert [[change["type"] for change in report_of(*crawl)[1]["changes"]] for _ in "12"] == [
        ["original_reproduced"],
        [],
    ]
    assert "Keeper (112 words), found on 1 page" in printed("originals", "list")
    short = added["original"]["id"][:6]
    assert "> The keeper climbed" in printed("originals", "show", short)
    printed("originals", "delete", short)
    assert "is not the id of one original" in sitewarden("originals", "show", short).stderr


@pytest.mark.slow
def test_jobs_print_the_same_on_dask(shop):
    report_of("crawl", shop.url(), "--depth", 2, "--rate", 200)
    assert f"= {shop.url('/copy?utm_source=x')}" in printed("jobs", "duplicates")
    on_dask = sitewarden("jobs", "rank", "--dask")
    assert (on_dask.stdout, on_dask.stderr) == (printed("jobs", "rank"), "")


@pytest.mark.slow
def test_the_services_rank_a_website_and_alert_on_a_page_stored_before_its_original(installation, shop):
    website = installation.watch(shop.url(), max_depth=2, extract={"price": ".price"})
    installation.crawl(website)
    highest = wait_for(lambda: installation.api("GET", f"/websites/{website}/ranks")["highest"])
    assert highest[0]["url"] == shop.url("/list")
    assert installation.api("GET", f"/websites/{website}/records") == {"url": shop.url("/list"), "price": "$12.50"}
    installation.api("POST", "/originals", {"text": ESSAY, "name": "Keeper"})
    ((change,),) = (alert["changes"] for alert in installation.alerts(at_least=1))
    assert (change["reason"], change["new"]) == ("The page reproduces 100% of “Keeper” (112 words).", ESSAY[:-1])
    installation.crawl(website)
    assert [each["id"] for each in installation.changes(website)] == [change["id"]]
