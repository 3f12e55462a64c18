"""`crawl` with the three server URLs set."""

import asyncio
import json
import signal
import threading
from collections import Counter

import pytest

from tests.support.processes import report_of, sitewarden, started, wait_for
from tests.support.site import html, reply

PATHS = [f"/{number}" for number in range(40)]


def test_the_services_do_the_work_and_the_command_attaches_again(crawlers_only, sites):
    fleet, first, second = crawlers_only, sites(), sites("127.0.0.2")
    first.pages = {"/": html("Home", *PATHS), **{path: html(f"Berth {path} is free.") for path in PATHS}}
    released = threading.Event()

    async def held(request):
        await asyncio.to_thread(released.wait, 200)
        return await reply(body=html("The south pier is open."))(request)

    second.pages["/"] = held
    crawl = (
        "crawl",
        first.url(),
        second.url(),
        "--depth",
        1,
        "--rate",
        200,
        "--timeout",
        200,
        "--user",
        "bob:sesame",
        "--json",
    )
    settings = fleet.settings | {"SITEWARDEN_MAX_RATE": "0.01"}

    with started(*crawl, settings=settings) as process:
        assert any("no crawler has picked up the run" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        left = json.loads(process.communicate()[0])
    assert (process.returncode, left["run"]["status"], "attaches" in left["error"]) == (2, "queued", True)
    assert first.seen == []

    fleet.start()
    with started(*crawl, settings=settings) as process:
        assert any(line.startswith("Resuming the crawl") for line in process.stderr)
        assert any(" found, 0 failed, " in line for line in process.stderr)
    released.set()
    wait_for(lambda: any(event["event"] == "run finished" for crawler in fleet.processes for event in crawler.events))

    done = sitewarden(*crawl, settings=settings)
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"], "unwatched" in done.stderr) == (0, "baseline", True)
    assert (report["run"]["crawl_run_id"], report["run"]["pages_processed"]) == (left["run"]["crawl_run_id"], 42)
    assert Counter(path for path in first.paths if path in first.pages) == Counter(["/", *PATHS])
    assert first.requests("/7")[0].headers["Authorization"] == "Basic Ym9iOnNlc2FtZQ=="
    assert ("Authorization" in second.seen[-1].headers, "only to" in done.stderr) == (False, True)

    second.pages["/"] = html("The south pier is closed.")
    code, report = report_of(*crawl, settings=settings)
    assert (code, [change["new"] for change in report["changes"]]) == (1, ["The south pier is closed."])


@pytest.mark.slow
def test_it_gives_up_on_a_run_that_nothing_picks_up(crawlers_only, site):
    code, report = report_of("crawl", site.url(), settings=crawlers_only.settings)
    assert (code, "no crawler has picked up the run" in report["error"], site.seen) == (2, True, [])


def test_it_says_what_the_servers_or_the_settings_lack(stack, mysql_url, broker_url, site):
    assert "run `sitewarden migrate`" in report_of("crawl", site.url(), settings=stack.settings)[1]["error"]
    _, report = report_of("crawl", site.url(), "--cookie", "a=1", settings=stack.settings)
    assert "SITEWARDEN_SECRET_KEY must be set" in report["error"]
