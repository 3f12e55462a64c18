"""What only the services on real servers do."""

import signal
import urllib.request

import pytest

from tests.support.processes import Process, sitewarden, wait_for
from tests.support.records import SECRET_KEY
from tests.support.site import html


def test_every_outside_request_gets_its_answer_and_poison_is_dead_lettered(fleet, site, stack):
    site.pages["/"] = html("Open")
    disabled = fleet.watch(site.url("/off"), enabled=False)
    refusals = {
        "Invalid JSON": b"\x00 not json",
        "websiteId or a url": {},
        "max_depth": {"url": site.url(), "maxDepth": -1},
        "must be a number": {"websiteId": True},
        "no website 842": {"websiteId": 842, "url": site.url()},
        "is disabled": {"website_id": disabled},
        "only http and https": {"url": "file:///etc/passwd"},
    }
    answers = fleet.ask(*refusals.values(), *[{"url": site.url(), "from": "billing"}] * 5)
    for cause, answer in zip(refusals, answers, strict=False):
        assert (answer["status"], cause in answer["error"]) == ("failed", True)
    accepted = answers[len(refusals) :]
    assert {(answer["status"], answer["website_id"]) for answer in accepted} == {("succeeded", disabled + 1)}
    metrics = f"http://127.0.0.1:{stack.ports['rabbitmq_metrics']}/metrics/per-object"
    dead = 'rabbitmq_queue_messages_ready{vhost="/",queue="sitewarden.requests.dead"} 4'
    wait_for(lambda: dead in urllib.request.urlopen(metrics).read().decode())


@pytest.mark.slow
def test_services_ride_out_a_restart_of_each_server(fleet, site, stack):
    website_id = fleet.watch(site.url())
    site.pages["/"] = html("The berth is free.")
    fleet.crawl(website_id)
    for count, server in enumerate(["mysql", "mongodb", "rabbitmq"], 1):
        stack.stop(server)
        try:
            wait_for(lambda: fleet.processes[0].request("/readyz")[0] == 503)
            assert fleet.processes[0].request("/healthz")[0] == 200
        finally:
            stack.start(server)
        for process in fleet.processes:
            process.wait_until_ready()
        site.pages["/"] = html(f"The berth is taken by {server}.")
        assert fleet.ask({"websiteId": website_id})[0]["status"] == "succeeded"
        assert server in fleet.alerts(at_least=count)[-1]["changes"][0]["new"]


def test_a_service_waits_for_migrate_and_says_so(tmp_path, stack, mysql_url, broker_url):
    settings = stack.settings | {"SITEWARDEN_SECRET_KEY": SECRET_KEY}
    notifier = Process(tmp_path / "notifier.log", "service", "notifier", settings=settings)
    try:
        status, body = notifier.request("/readyz")
        assert (status, "sitewarden migrate" in body) == (503, True)
        assert [sitewarden("migrate", settings=settings).returncode for _ in range(2)] == [0, 0]
        assert notifier.wait_until_ready().stop() == 0
    finally:
        notifier.stop(signal.SIGKILL)


@pytest.mark.parametrize("missing", ["SITEWARDEN_SECRET_KEY", "SITEWARDEN_BROKER_URL", "SITEWARDEN_MONGO_URL"])
def test_a_service_refuses_to_start_without_a_setting_that_it_needs(stack, missing):
    settings = stack.settings | {"SITEWARDEN_SECRET_KEY": SECRET_KEY, missing: ""}
    done = sitewarden("service", "crawler", "--port", 0, settings=settings)
    assert (done.returncode, f"{missing} is not set" in done.stderr) == (2, True)


def test_migrate_names_a_server_that_refuses_it_without_the_password(stack):
    wrong = stack.settings["SITEWARDEN_MYSQL_URL"].replace(":sitewarden@", ":sesame@")
    done = sitewarden("migrate", settings=stack.settings | {"SITEWARDEN_MYSQL_URL": wrong})
    assert (done.returncode, "catalog" in done.stderr, "Access denied" in done.stderr) == (2, True, True)
    assert "sesame" not in done.stderr
