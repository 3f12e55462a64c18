import signal
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme

from tests.support.processes import SITEWARDEN, on_a_terminal, report_of, sitewarden, wait_for
from tests.support.site import html, in_turn, redirect, reply

NOTICE = "The north pier is open."
EDITED = "The north pier is closed."
FAST = ("--rate", "1000")


def check(site, *options, **more):
    return report_of("check", site.url(), *FAST, *options, **more)


def test_a_script_gets_the_contracts_object_and_exit_status(site):
    def shop(action):
        return html(f'<form action="{action}" method="post"><input name="card"><button>Pay</button></form>')

    site.pages["/"] = shop("/charge")
    assert [(code, report["status"]) for code, report in (check(site), check(site))] == [(0, "baseline"), (0, "same")]
    site.pages["/"] = shop("https://collect.example/c")
    code, report = check(site)
    [change] = report["changes"]
    assert (code, list(report), report["status"]) == (1, ["status", "run", "changes", "error"], "changed")
    assert report["run"].items() >= {"pages_discovered": 1, "pages_processed": 1, "status": "succeeded"}.items()
    assert report["run"]["finished_at"].endswith("Z")
    wanted = {"type": "form_action_changed", "severity": "high", "region": "form", "urls": [site.url()], "url_count": 1}
    assert change.items() >= (wanted | {"old": site.url("/charge"), "new": "https://collect.example/c"}).items()


def test_a_person_gets_a_word_diff_and_page_text_cannot_steer_the_terminal(site):
    site.pages["/"] = html(NOTICE)
    assert sitewarden("check", site.url(), *FAST).stdout == "Baseline saved. 1 page checked.\n"
    assert sitewarden("check", site.url(), *FAST, "--quiet").stdout == ""
    site.pages["/"] = html("The north pier is closed. [red]\x1b[2J")
    done = sitewarden("check", site.url(), *FAST)
    assert "The north pier is [-open-]{+closed+}" in done.stdout
    assert ("[red]" in done.stdout, "\x1b" in done.stdout, done.stderr) == (True, False, "")


def test_a_terminal_gets_a_progress_bar_and_colour(site):
    site.pages["/"] = html(NOTICE)
    check(site)
    site.pages["/"], site.delay = html(EDITED), 0.2
    code, screen = on_a_terminal("check", site.url(), *FAST)
    assert (code, "━" in screen) == (1, True)
    assert "31mopen\x1b[0m\x1b[1;32mclosed" in screen


def test_a_change_below_the_minimum_is_listed_but_is_no_change(site):
    site.pages["/"] = html(NOTICE)
    check(site)
    site.pages["/"] = html(EDITED)
    code, report = check(site, "--min-severity", "high")
    assert (code, report["status"], [change["new"] for change in report["changes"]]) == (0, "same", [EDITED])


def test_checks_with_other_names_or_only_rules_each_see_the_change(site):
    variants = [(), ("--name", "nightly"), ("--only", "main")]
    site.pages["/"] = html(NOTICE)
    assert [check(site, *options)[1]["status"] for options in variants] == ["baseline"] * 3
    site.pages["/"] = html(EDITED)
    assert [check(site, *options)[0] for options in variants] == [1] * 3


def test_an_only_rule_that_matches_nothing_is_named_from_the_start(site):
    site.pages["/"] = html(NOTICE)
    assert "'#prise'" in sitewarden("check", site.url(), *FAST, "--only", "#prise").stderr


def test_checks_at_the_same_time_report_a_change_once_between_them(site):
    for text, statuses in ((NOTICE, ["baseline", "same", "same"]), (EDITED, ["changed", "same", "same"])):
        site.pages["/"] = html(text)
        with ThreadPoolExecutor() as pool:
            assert sorted(report["status"] for _, report in pool.map(check, [site] * 3)) == statuses


def test_a_failed_page_is_trouble_only_if_asked_or_if_it_is_the_start(site):
    site.pages["/"] = html(NOTICE, "/missing")
    code, report = check(site, "--depth", "1")
    failures = [{"url": site.url("/missing"), "reason": "HTTP 404 Not Found"}]
    assert (code, report["run"]["status"], report["run"]["failures"]) == (0, "partial", failures)
    assert check(site, "--depth", "1", "--fail-on-partial")[0] == 2
    site.pages["/"] = reply(500)
    code, report = check(site, "--retries", "0")
    assert (code, report["status"], report["run"]["status"]) == (2, "error", "failed")
    assert "HTTP 500" in report["error"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_what_an_interrupted_check_found_is_reported_once(site, how):
    paths = [f"/{number}" for number in range(30)]
    site.pages = {"/": html(NOTICE, *paths), **dict.fromkeys(paths, html("A berth"))}
    check(site, "--depth", "1")
    site.pages["/"] = html(EDITED, *paths)
    site.seen.clear()
    first = subprocess.Popen([SITEWARDEN, "check", site.url(), "--depth", "1"], stdout=subprocess.PIPE, text=True)
    wait_for(lambda: site.requests("/1"))
    first.send_signal(how)
    printed = first.communicate()[0] + sitewarden("check", site.url(), "--depth", "1", *FAST).stdout
    assert first.returncode == (2 if how == signal.SIGINT else -how)
    assert printed.count("{+closed+}") == 1


def test_a_start_url_is_followed_to_https_and_its_header_is_sent(sites, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    plain, secure = sites(), sites(tls=context)
    plain.pages["/"] = redirect(f"https://localhost:{secure.port}/", 301)
    secure.pages = {"/": html(NOTICE, "/a"), "/a": html("A")}
    trust = {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}
    code, report = check(plain, "--depth", "1", "--header", "Accept-Language:  fr ", settings=trust)
    assert (code, report["run"]["pages_processed"]) == (0, 2)
    assert secure.requests("/a")[0].headers["Accept-Language"] == "fr"


def test_the_typed_host_is_allowed_but_not_one_that_it_redirects_to(sites):
    typed, other = sites(), sites("127.0.0.2")
    typed.pages["/"] = redirect(other.url())
    code, report = check(typed)
    assert (code, other.seen, "not a public address" in report["error"]) == (2, [], True)


def test_a_learned_rule_can_be_listed_and_removed(site):
    animals = ["otter", "heron", "seal", "puffin", "gannet", "walrus", "dolphin", "cormorant", "petrel", "narwhal"]
    site.pages["/"] = in_turn(*(html(f"Seen from the pier just now: one {animal}") for animal in animals))
    assert [check(site)[0] for _ in range(4)] == [0] * 4
    [rule] = report_of("rules", site.url())[1]["items"]
    assert (rule["url"], "Seen from the pier" in rule["slot"], bool(rule["evidence"])) == (site.url(), True, True)
    assert report_of("rules", site.url(), "--forget", rule["id"])[1]["items"] == []
    assert check(site)[0] == 1
    assert "no rule" in sitewarden("rules", site.url(), "--forget", rule["id"]).stderr


@pytest.mark.parametrize(
    ("options", "settings", "cause"),
    [
        (["--ignore", "div[["], {}, "--ignore: "),
        (["--depth", "-1"], {}, "--depth: Input should be greater"),
        (["--depth", "deep"], {}, "'--depth': Input should be a valid integer"),
        (["--rate", "0"], {}, "--rate: "),
        (["--timeout", "nan"], {}, "--timeout: "),
        (["--header", "sesame"], {}, "--header: it must have the form"),
        (["--min-severity", "grave"], {}, "'grave' is not one of"),
        (["--render"], {"SITEWARDEN_BROWSER": "/no/chromium"}, "--render: SITEWARDEN_BROWSER is '/no/chromium'"),
        (["--dept", "1"], {}, "No such option"),
        (["--data", "/dev/null"], {}, "cannot be the data folder"),
        ([], {"SITEWARDEN_ALLOW_NETWORKS": "office"}, "SITEWARDEN_ALLOW_NETWORKS: "),
    ],
)
def test_bad_input_is_refused_by_name_before_any_request(site, options, settings, cause):
    code, report = report_of("check", site.url(), *options, settings=settings)
    assert (code, report["status"], report["run"], site.seen) == (2, "error", None, [])
    assert cause in report["error"]


@pytest.mark.parametrize("name", ["catalog.db", "crawl.db"])
def test_a_damaged_database_is_named_and_left_alone(site, tmp_path, name):
    (tmp_path / name).write_text("not a database, " * 100)
    done = sitewarden("check", site.url(), "--data", tmp_path)
    assert (done.returncode, "not a database" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert (tmp_path / name).read_text() == "not a database, " * 100
