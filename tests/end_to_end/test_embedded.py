"""What only `serve` does."""

import re
import signal
import stat

from tests.support.processes import Process, report_of, sitewarden, wait_for
from tests.support.site import html


def test_serve_makes_a_token_that_outlasts_a_restart_and_that_only_its_owner_can_read(tmp_path):
    tokens = []
    for _ in range(2):
        serve = Process(tmp_path / "serve.log", "serve")
        try:
            serve.token = wait_for(lambda: re.search(r"sw_[\w-]+", (tmp_path / "serve.out").read_text()))[0]
            assert serve.api("GET", "/websites") == {"items": [], "next": None}
            assert serve.url.startswith("http://127.0.0.1:")
            tokens.append(serve.token)
        finally:
            assert serve.stop(signal.SIGINT) == 0
    assert tokens[0] == tokens[1] not in serve.log.read_text()
    assert {stat.S_IMODE((tmp_path / "data" / name).stat().st_mode) for name in ("admin-token", "secret-key")} == {
        0o600
    }


def test_a_second_serve_on_the_same_folder_or_port_is_refused(embedded, tmp_path):
    assert "another `sitewarden serve`" in sitewarden("serve", "--port", 0).stderr
    port = embedded.processes[0].url.rpartition(":")[2]
    done = sitewarden("serve", "--port", port, "--data", tmp_path / "other")
    assert (done.returncode, f"cannot listen on 127.0.0.1:{port}" in done.stderr) == (2, True)


def test_a_check_beside_serve_gets_its_turn_shares_the_limits_and_keeps_its_own_history(embedded, site):
    paths = [f"/{number}" for number in range(300)]
    site.pages = {"/": html("The north pier is open.", *paths), **dict.fromkeys(paths, html("A berth"))}
    site.delay = 0.02
    run = embedded.begin(website_id := embedded.watch(site.url(), max_depth=1, rate=5))
    wait_for(lambda: site.requests("/3"))
    check = ("check", site.url(), "--depth", 1, "--max-pages", 6, "--concurrency", 8, "--rate", 1000)
    assert report_of(*check)[1]["status"] == "baseline"
    assert site.most_at_once <= 2
    assert embedded.api("POST", f"/runs/{run['crawl_run_id']}/cancel")["status"] == "cancelled"

    site.pages["/"] = html("The north pier is closed.", *paths)
    embedded.api("PATCH", f"/websites/{website_id}", {"max_depth": 0})
    embedded.crawl(website_id)
    assert len(embedded.alerts(at_least=1)) == 1
    assert report_of(*check)[1]["status"] == "changed"


def test_a_check_does_not_wait_for_a_run_that_a_stopped_serve_left(embedded, site):
    paths = [f"/{number}" for number in range(50)]
    site.pages = {"/": html("Home", *paths), **dict.fromkeys(paths, html("A berth"))}
    website_id = report_of("check", site.url())[1]["run"]["website_id"]
    embedded.api("PATCH", f"/websites/{website_id}", {"max_depth": 1})
    embedded.begin(website_id)
    wait_for(lambda: site.requests("/1"))
    embedded.stop()
    assert report_of("check", site.url())[1]["status"] == "same"
