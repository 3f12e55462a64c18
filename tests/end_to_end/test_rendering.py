"""Rendered websites on installations where not every process has a browser."""

import signal

import pytest

from tests.end_to_end.conftest import SETTINGS, Installation
from tests.support.processes import Process, wait_for
from tests.support.rendering import scripted
from tests.support.site import html
from tools import browser

NO_BROWSER = {"SITEWARDEN_BROWSER": "/nowhere/chromium"}


@pytest.fixture
def shop(site):
    site.pages = {
        "/app": scripted("fetch('/notice').then(reply => reply.text()).then(say)"),
        "/notice": "The berth is free.",
        "/plain": html("The pier is open."),
    }
    return site


@pytest.mark.slow
def test_a_rendered_run_waits_for_a_crawler_with_a_browser_and_holds_up_no_other(tmp_path, sites, servers, shop):
    commands = [["service", name] for name in ("api", "notifier", "crawler")]
    fleet = Installation(tmp_path, commands, servers | NO_BROWSER, sites())
    try:
        fleet.start()
        rendered, plain = fleet.watch(shop.url("/app"), render=True), fleet.watch(shop.url("/plain"))
        waiting = fleet.begin(rendered)
        wait_for(lambda: fleet.api("GET", f"/runs/{waiting['crawl_run_id']}")["status"] == "running")
        assert (fleet.crawl(plain)["status"], shop.paths) == ("succeeded", ["/plain"])

        settings = SETTINGS | servers | {"SITEWARDEN_BROWSER": browser.executable() or ""}
        fleet.processes.append(Process(tmp_path / "renderer.log", "service", "crawler", settings=settings))
        assert fleet.ended(waiting)["status"] == "succeeded"

        shop.pages |= {"/notice": "The berth is taken.", "/plain": html("The pier is closed.")}
        runs = [fleet.begin(rendered), fleet.begin(plain)]
        assert [fleet.ended(run)["status"] for run in runs] == ["succeeded"] * 2
        told = {alert["website_id"]: [change["new"] for change in alert["changes"]] for alert in fleet.alerts(2)}
        assert told == {rendered: ["The berth is taken.;"], plain: ["The pier is closed."]}
    finally:
        fleet.stop(signal.SIGKILL)


def test_serve_without_a_browser_fails_a_rendered_run_and_says_why(tmp_path, sites, shop):
    serve = Installation(tmp_path, [["serve"]], NO_BROWSER, sites())
    try:
        serve.start()
        run = serve.crawl(serve.watch(shop.url("/app"), render=True))
        assert (run["status"], "SITEWARDEN_BROWSER is '/nowhere/chromium'" in run["error"]) == ("failed", True)
        assert serve.crawl(serve.watch(shop.url("/plain")))["status"] == "succeeded"
    finally:
        serve.stop(signal.SIGKILL)
