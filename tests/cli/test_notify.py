import json

import pytest
from standardwebhooks import Webhook

from tests.support.processes import report_of
from tests.support.providers import MailServer, SmsGateway
from tests.support.site import html, in_turn, reply


def run(site, *targets, command="check"):
    return report_of(command, site.url(), "--rate", "1000", *(f"--notify={target}" for target in targets))


def test_a_failed_target_is_tried_again_by_the_next_check_and_the_others_are_not(site, sites, tmp_path, monkeypatch):
    receiver = sites()
    receiver.pages["/T0KEN"] = in_turn(reply(503), reply())
    site.pages["/"] = html("The north pier is open.")
    with MailServer() as mail, SmsGateway() as gateway:
        monkeypatch.setenv("SITEWARDEN_SMTP_URL", mail.url)
        targets = (f"http://localhost:{receiver.port}/T0KEN", "mailto:ana@example.com", gateway.channel_url)
        assert (run(site, *targets[:2])[0], receiver.seen, mail.mails) == (0, [], [])
        site.pages["/"] = html("The north pier is closed.")
        code, report = run(site, *targets)
        assert (code, report["status"], len(report["changes"])) == (2, "error", 1)
        assert f"number 1 (http://localhost:{receiver.port}/********) failed: HTTP 503" in report["error"]
        assert [run(site, *targets[:2])[0] for _ in range(2)] == [0, 0]
    assert (mail.recipients, ["closed" in text for text in gateway.texts]) == (["ana@example.com"], [True])
    failed, sent = receiver.seen
    secret = (tmp_path / "data/webhook-secret").read_text().strip()
    assert Webhook(secret).verify(sent.body, dict(sent.headers))["changes"] == report["changes"]
    assert failed.headers["webhook-id"] == sent.headers["webhook-id"]


@pytest.mark.slow
def test_a_damaged_file_is_named_and_a_bad_secret_stops_no_other_target(site, tmp_path, monkeypatch):
    site.pages["/"] = html("The north pier is open.")
    run(site)
    site.pages["/"] = html("The north pier is closed.")
    (tmp_path / "data/webhook-secret").write_text("hunter2")
    with MailServer() as mail:
        monkeypatch.setenv("SITEWARDEN_SMTP_URL", mail.url)
        code, report = run(site, site.url("/hook"), "mailto:ana@example.com")
    assert (code, len(report["changes"]), mail.recipients) == (2, 1, ["ana@example.com"])
    assert "webhook-secret holds no signing secret" in report["error"]
    [note] = (tmp_path / "data/unsent").iterdir()
    note.write_text("")
    assert f"{note}, which notes" in run(site, site.url("/hook"))[1]["error"]


@pytest.mark.slow
def test_a_crawl_goes_on_while_its_target_is_wrong_and_the_right_one_gets_it_all(site, sites):
    receiver = sites()
    receiver.pages["/right"] = reply()
    codes = []
    for state, path in [("open", "/wrong"), ("closed", "/wrong"), ("gone", "/right")]:
        site.pages["/"] = html(f"The north pier is {state}.")
        codes.append(run(site, receiver.url(path), command="crawl")[0])
    [sent] = receiver.requests("/right")
    assert codes == [0, 2, 1]
    assert [change["new"].split()[-1] for change in json.loads(sent.body)["changes"]] == ["closed.", "gone."]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("T0KEN", "one Apprise URL"),
        ("mailto:ana@example.com", "SMTP_URL"),
        pytest.param("syslog://T0KEN", "not allowed", marks=pytest.mark.slow),
    ],
)
def test_a_target_that_cannot_be_used_stops_the_check_before_it_crawls(site, target, cause):
    code, report = run(site, target)
    assert (code, cause in report["error"], "T0KEN" in report["error"], site.seen) == (2, True, False, [])
