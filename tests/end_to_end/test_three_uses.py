"""One archive crawl of the manual is searched, replayed from its WARC and exported as records."""

import csv
import json
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from tests.support.processes import report_of, sitewarden, wait_for
from tools import replay

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("servers")]

START = "/library/netdata.html"
RULES = {"heading": "h1", "functions": "all:dl.function > dt@id"}
REPLAYED = ("/library/json.html", "/_static/basic.css", "/_static/py.svg", "/_static/doctools.js")


def printed(*arguments, settings):
    done = sitewarden(*arguments, settings=settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


def links(query, settings):
    return [hit["link"] for hit in json.loads(printed("search", query, "--json", settings=settings))]


def use_three_ways(manual, python_manual, folder, pages, settings=None):
    """The manual's server is gone, so all comes from the one crawl."""
    manual.close()
    json_page = manual.url("/library/json.html")
    assert links("json.dumps", settings)[0] == json_page
    assert links("base64 encdoing", settings)[0] == manual.url("/library/base64.html")

    printed("export", "warc", "--output", warc := folder / "manual.warc.gz", settings=settings)
    subprocess.run([Path(sys.executable).with_name("warcio"), "check", warc], check=True)
    replay.install()
    with replay.replaying(warc, folder) as collection:
        for path in REPLAYED:
            with urllib.request.urlopen(f"{collection}/id_/{manual.url(path)}") as answer:
                assert answer.read() == (python_manual / path[1:]).read_bytes()

    lines = printed("export", "jsonl", "--output", "-", settings=settings).splitlines()
    records = {record["url"]: record for record in map(json.loads, lines)}
    assert len(lines) == len(records) == pages > 20
    assert records[json_page] == {
        "url": json_page,
        "heading": "json — JSON encoder and decoder¶",
        "functions": ["json.dump", "json.dumps", "json.load", "json.loads"],
    }
    printed("export", "csv", "--output", table := folder / "manual.csv", settings=settings)
    with table.open(newline="") as text:
        headings = {row["url"]: row["heading"] for row in csv.DictReader(text)}
    assert headings == {url: record["heading"] for url, record in records.items()}


def test_embedded(manual, python_manual, tmp_path):
    rules = [option for name, rule in RULES.items() for option in ("--extract", f"{name}={rule}")]
    _, report = report_of("crawl", manual.url(START), "--depth", 1, "--archive", "--rate", 200, *rules)
    use_three_ways(manual, python_manual, tmp_path, report["run"]["pages_processed"])


def test_on_the_fleet(fleet, manual, python_manual, tmp_path):
    run = fleet.crawl(fleet.watch(manual.url(START), max_depth=1, archive=True, extract=RULES))
    wait_for(lambda: fleet.search("json.dumps")[:1] == [manual.url("/library/json.html")])
    wait_for(lambda: fleet.search("base64 encdoing")[:1] == [manual.url("/library/base64.html")])
    use_three_ways(manual, python_manual, tmp_path, run["pages_processed"], fleet.settings)
