"""What holds for `serve` and for the services on real servers alike."""

import signal

import pytest

from tests.support.processes import wait_for
from tests.support.site import html, in_turn, reply

NOTICE = "The north pier is open."
EDITED = "The north pier is closed."
PATHS = [f"/{number}" for number in range(40)]


def harbour(site, text):
    site.pages = {"/": html(text, *PATHS), **{path: html(f"Berth {path} is free.") for path in PATHS}}


@pytest.mark.parametrize("installation", ["embedded", "fleet"], indirect=True)
def test_a_website_is_crawled_on_schedule_and_a_change_reaches_its_webhook(installation, site):
    site.pages["/"] = html(NOTICE)
    installation.receiver.pages["/hook"] = in_turn(reply(500), reply(204))
    website_id = installation.watch(site.url(), frequency="2m", headers={"Authorization": "Bearer sesame"})
    [scheduled] = wait_for(lambda: installation.api("GET", f"/websites/{website_id}/runs")["items"])
    assert installation.ended(scheduled)["status"] == "succeeded"
    site.pages["/"] = html(EDITED)
    run = installation.crawl(website_id)

    refused, accepted = installation.alerts(at_least=2)
    assert refused == accepted
    wanted = {"version": 1, "customer_id": 1, "website_id": website_id, "website_url": site.url(), "final": True}
    assert accepted.items() >= (wanted | {"changes": installation.changes(website_id)}).items()
    assert [(change["old"], change["new"]) for change in accepted["changes"]] == [(NOTICE, EDITED)]
    assert site.requests("/")[-1].headers["Authorization"] == "Bearer sesame"

    metrics = "".join(process.request("/metrics")[1] for process in installation.processes)
    for name in ("queue_depth{", "frontier_urls ", "runnable_domains ", "oldest_due_seconds ", "pages_total{"):
        assert f"\nsitewarden_{name}" in metrics
    assert {process.request("/healthz")[0] for process in installation.processes} == {200}
    assert set(installation.stop()) == {0}
    events = [event for process in installation.processes for event in process.events]
    about_the_run = {event["event"] for event in events if event.get("crawl_run_id") == run["crawl_run_id"]}
    assert about_the_run >= {"run queued", "run started", "changes published", "run finished", "delivery attempted"}
    assert "sesame" not in repr(events)
    assert [event for event in events if event["level"] != "info"] == []


def test_a_cancelled_run_stops_and_what_it_found_is_delivered(installation, site):
    harbour(site, NOTICE)
    website_id = installation.watch(site.url(), max_depth=1)
    installation.crawl(website_id)
    harbour(site, EDITED)
    installation.api("PATCH", f"/websites/{website_id}", {"rate": 2})
    site.seen.clear()
    run = installation.begin(website_id)
    wait_for(lambda: site.requests("/1"))
    assert installation.api("POST", f"/runs/{run['crawl_run_id']}/cancel")["status"] == "cancelled"
    assert installation.alerts(at_least=1)[0]["changes"][0]["new"] == EDITED
    installation.api("PATCH", f"/websites/{website_id}", {"max_depth": 0})
    installation.crawl(website_id)
    assert site.requests(PATHS[-1]) == []


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["term", "kill"])
def test_a_restart_in_the_middle_of_a_run_loses_nothing_and_repeats_nothing(installation, site, how):
    harbour(site, NOTICE)
    website_id = installation.watch(site.url(), max_depth=1)
    installation.crawl(website_id)
    harbour(site, EDITED)
    site.pages[PATHS[-1]] = html(f"Berth {PATHS[-1]} is taken.")
    installation.api("PATCH", f"/websites/{website_id}", {"rate": 10})
    site.seen.clear()
    run = installation.begin(website_id)
    wait_for(lambda: site.requests("/15"))
    assert set(installation.stop(how)) == {0 if how == signal.SIGTERM else -how}
    installation.start()

    run = installation.ended(run)
    assert (run["status"], run["pages_processed"]) == ("succeeded", 41)
    [alert] = installation.alerts(at_least=1)
    assert sorted(change["new"] for change in alert["changes"]) == [f"Berth {PATHS[-1]} is taken.", EDITED]
    assert len(installation.changes(website_id)) == 2
    assert len(site.requests("/0")) == 1


def test_private_addresses_are_refused_for_pages_and_for_webhooks_by_their_own_settings(installation, sites):
    allowed, private = sites(), sites("127.0.0.2")
    installation.stop()
    installation.settings |= {"SITEWARDEN_ALLOW_NETWORKS": "127.0.0.1", "SITEWARDEN_NOTIFY_ALLOW_NETWORKS": "127.0.0.3"}
    installation.start()
    assert "not a public address" in installation.crawl(installation.watch(private.url()))["error"]
    website_id = installation.watch(allowed.url())
    for text in (NOTICE, EDITED):
        allowed.pages["/"] = html(text)
        installation.crawl(website_id)
    [delivery] = wait_for(lambda: [d for d in installation.api("GET", "/deliveries")["items"] if d["error"]])
    assert "SITEWARDEN_NOTIFY_ALLOW_NETWORKS" in delivery["error"]
    assert private.seen == installation.receiver.seen == []
