import re
import signal
from collections import Counter

import pytest

from tests.support.processes import on_a_terminal, report_of, sitewarden, started, wait_for
from tests.support.site import html, reply

FAST = ("--rate", 1000)
PATHS = [f"/{number}" for number in range(40)]


def harbour(site, text="The north pier is open."):
    site.pages = {"/": html(text, *PATHS), **{path: html(f"Berth {path} is free.") for path in PATHS}}


def interrupt(site, *arguments, how=signal.SIGKILL, at="/1"):
    with started(*arguments) as process:
        wait_for(lambda: site.requests(at))
        process.send_signal(how)
        return *process.communicate(), process.returncode


def test_all_seeds_are_one_run_that_is_remembered_apart_from_a_check(sites):
    first, second, down = sites(), sites("127.0.0.2"), sites("127.0.0.3")
    first.pages["/"], second.pages["/"] = html("The north pier is open.", "/a"), html("The south pier is open.")
    crawl = "crawl", first.url(), "--seeds", "-", *FAST
    listed = f"\ufeff# piers\r\n{second.url()}\r\n{down.url()}\r\n"
    done = sitewarden(*crawl, input=listed)
    assert re.fullmatch(r"Baseline saved\. 2 pages crawled in [\d.]+ s, 1 failed\.\n", done.stdout)
    assert f"failed: {down.url()}: HTTP 404" in done.stderr
    assert (done.returncode, "add --depth" in done.stderr, first.paths) == (0, True, ["/"])
    assert report_of("check", first.url(), *FAST)[1]["status"] == "baseline"

    second.pages["/"] = html("The south pier is closed.")
    code, report = report_of(*crawl, input=listed)
    assert (code, list(report), report["run"]["status"]) == (1, ["status", "run", "changes", "error"], "partial")
    assert [change["urls"] for change in report["changes"]] == [[second.url()]]


def test_it_is_trouble_when_no_seed_can_be_read_and_each_is_named(site):
    done = sitewarden("crawl", site.url("/a"), site.url("/b"), *FAST)
    assert (done.returncode, done.stdout) == (2, "")
    assert all(f"failed: {site.url(path)}: HTTP 404" in done.stderr for path in ("/a", "/b"))


def test_the_summary_counts_duplicates_and_names_a_trap_at_any_ceiling_on_the_rate(site):
    maze = {"/m" * depth + "/": html(f"Turn {depth}", "m/") for depth in range(1, 20)}
    site.pages = {"/": html("Home", "/a", "/a/", "/m/"), "/a": html("A"), "/a/": html("A"), **maze}
    done = sitewarden("crawl", site.url(), "--depth", 30, *FAST, settings={"SITEWARDEN_MAX_RATE": "0.01"})
    assert done.stdout.endswith(" s, 1 skipped, 1 duplicate.\n")
    assert ("a crawler trap" in done.stderr, "--depth" in done.stderr) == (True, False)


@pytest.mark.parametrize(
    ("command", "options", "reached"),
    [
        ("crawl", [], {"/same", "/www"}),
        ("crawl", ["--scope", "host"], {"/same"}),
        ("crawl", ["--scope", "domain"], {"/same", "/www", "/sub"}),
        ("crawl", ["--scope", "web"], {"/same", "/www", "/sub", "/other"}),
        (
            "check",
            ["--scope", "web", "--include", "/s\\w+$", "--include", "other", "--exclude", "sub"],
            {"/same", "/other"},
        ),
    ],
    ids=["site", "host", "domain", "web", "patterns"],
)
def test_a_scope_decides_which_links_are_followed_but_opens_no_private_address(sites, command, options, reached):
    site, private = sites(), sites("127.0.0.2")
    hosts = {"/same": "pier", "/www": "www.pier", "/sub": "north.pier", "/other": "quay"}
    links = [f"http://{host}.localhost:{site.port}{path}" for path, host in hosts.items()]
    site.pages = {"/": html("Home", *links, private.url()), **{path: html(path) for path in hosts}}
    _, report = report_of(command, f"http://pier.localhost:{site.port}/", "--depth", 1, *options, *FAST)
    assert (set(site.paths) - {"/"}, private.seen) == (reached, [])
    refused = ["not a public address" in failure["reason"] for failure in report["run"]["failures"]]
    assert refused == [True] * (options == ["--scope", "web"])


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill", "interrupt"])
def test_the_same_command_resumes_where_it_was(site, how):
    harbour(site)
    crawl = "crawl", site.url(), site.url("/0"), "--depth", 1, "--rate", 12, "--cookie", "berth=7"
    _, errors, code = interrupt(site, *crawl, how=how, at="/20")
    assert (code, "the same command resumes it" in errors) == ((2, True) if how == signal.SIGINT else (-how, False))
    assert not site.requests(PATHS[-1])

    done = sitewarden(*crawl)
    assert (done.returncode, done.stderr.startswith("Resuming the crawl")) == (0, True)
    assert done.stdout.startswith("Baseline saved. 41 pages crawled")
    fetched = Counter(path for path in site.paths if path in site.pages)
    assert (set(fetched), fetched["/"], fetched["/0"], max(fetched.values()) <= 2) == ({"/", *PATHS}, 1, 1, True)
    assert fetched.total() <= 41 + (15 if how == signal.SIGKILL else 2)


@pytest.mark.parametrize(
    "options", ["--restart", "--cookie berth=8", "{}/2"], ids=["restart", "other options", "other seeds"]
)
def test_an_unfinished_crawl_can_be_given_up(site, options):
    harbour(site)
    site.pages["/1"] = reply(503)
    crawl = "crawl", site.url(), "--depth", 1, "--cookie", "berth=7", "--name", "piers", *FAST
    interrupt(site, *crawl)
    harbour(site)
    done = sitewarden(*crawl, *options.format(site.origin).split())
    assert (done.returncode, "starting afresh" in done.stderr, "41 pages crawled" in done.stdout) == (0, True, True)
    assert len(site.requests("/")) == 2


def test_progress_is_a_bar_on_a_terminal(site):
    harbour(site)
    code, screen = on_a_terminal("crawl", site.url(), "--depth", 1, "--rate", 14)
    assert (code, "━" in screen) == (0, True)
    assert re.search(r"[1-9]\d* done, 41 found, 0 failed, [1-9]\d*\.\d pages/s", screen)


def test_progress_is_otherwise_a_line_unless_quiet(site, tmp_path):
    site.pages["/"], site.delay = html("Home"), 3
    crawl = "crawl", site.url(), "--depth", 0, "--no-robots"
    with started(*crawl, "--quiet", "--data", tmp_path) as quiet:
        assert "0 done, 1 found, 0 failed, 0.0 pages/s\n" in sitewarden(*crawl).stderr
        assert quiet.communicate() == ("", "")


@pytest.mark.parametrize(
    ("options", "settings", "cause"),
    [
        (["--exclude", "(a"], {}, "--exclude: '(a' is not a regular expression"),
        (["--step", "click a"], {"SITEWARDEN_BROWSER": "/no/chromium"}, "--render: "),
        (["--seeds", "/"], {}, "--seeds /: the file cannot be read"),
        ([], {"SITEWARDEN_MONGO_URL": "mongodb://127.0.0.1"}, "BROKER_URL and SITEWARDEN_MYSQL_URL must be set too"),
    ],
)
def test_bad_input_is_refused_by_name_before_any_request(site, options, settings, cause):
    code, report = report_of("crawl", site.url(), *options, settings=settings)
    assert (code, report["status"], report["run"], site.seen) == (2, "error", None, [])
    assert cause in report["error"]
