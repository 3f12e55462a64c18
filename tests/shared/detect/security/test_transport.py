from datetime import timedelta

import pytest

from sitewarden.detect import Certificate, Evidence, Rules, SecondLook, compare, examine, transport_key
from tests.shared.detect.watching import HTML, NOON, URL, Watcher, alerts, capture, page

CSP, HSTS = "content-security-policy", "strict-transport-security"


def reply(*headers, **fields):
    return capture(page(), **{"headers": (*HTML, *headers)} | fields)


def signed(issuer, days=60):
    return reply(certificate=Certificate(issuer, NOON + timedelta(days=days)))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (reply((CSP, "script-src 'self'")), reply(), ("header_changed", "high")),
        (reply((CSP, "script-src 'self'")), reply((CSP, "script-src 'self' evil.example")), ("header_changed", "high")),
        (reply((HSTS, "max-age=31536000")), reply((HSTS, "max-age=0")), ("header_changed", "high")),
        (reply(), reply(("x-robots-tag", "noindex")), ("header_changed", "high")),
        (reply(), reply(("x-robots-tag", "max-image-preview: none")), ("header_changed", "medium")),
        (reply(), reply(("referrer-policy", "no-referrer")), ("header_changed", "low")),
        (reply(), reply(url="https://shop.example/new", redirects=(URL,)), ("redirect_changed", "medium")),
        (reply(), reply(("location", "https://evil.example/"), status=302, body=b""), ("redirect_changed", "high")),
        (signed("O=Good CA"), signed("O=Other CA"), ("certificate_changed", "medium")),
        (signed("O=Good CA"), signed("O=Good CA", 5), ("certificate_expiring", "medium")),
    ],
)
def test_a_change_outside_the_body_alerts_once_and_changes_the_key(old, new, expected):
    watcher = Watcher()
    watcher.check(old)
    assert [(finding.type, finding.severity) for finding in watcher.check(new)] == [expected]
    assert watcher.check(new) == []
    assert [(finding.type, finding.severity) for finding in compare(old, new, Rules())] == [expected]
    assert transport_key(old) != transport_key(new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (reply((CSP, "script-src 'nonce-abc' a b; img-src *")), reply((CSP, "img-src *;script-src b a 'nonce-xyz'"))),
        (reply((CSP, "report-uri /r?id=1")), reply((CSP, "report-uri /r?id=2"))),
        (reply(("etag", "1"), ("set-cookie", "a=1")), reply(("etag", "2"), ("set-cookie", "a=2"))),
        (signed("CN=R10,O=Good CA"), signed("CN=R11,O=Good CA", 90)),
        (signed("Good CA R10"), signed("Good CA E5")),
        (
            reply(url=f"{URL}/in?state=9f86d081884c7d65", redirects=(URL,)),
            reply(url=f"{URL}/in?state=60303ae22b998861", redirects=(URL,)),
        ),
    ],
)
def test_nonces_order_and_renewals_change_nothing(old, new):
    assert alerts(compare(old, new, Rules())) == []
    assert transport_key(old) == transport_key(new)


def test_a_certificate_that_is_near_its_end_at_the_first_check_is_reported_at_the_next():
    watcher = Watcher()
    assert (watcher.check(signed("CA", 3)), watcher.verdict.settled) == ([], False)
    assert [finding.type for finding in watcher.check(signed("CA", 3))] == ["certificate_expiring"]
    assert watcher.verdict.settled


def test_an_edit_made_while_the_page_redirected_away_is_found_on_its_return():
    watcher = Watcher()
    watcher.check(page("<p>Open</p>"))
    watcher.check(reply(("location", "https://parked.example/"), status=301, body=b""))
    assert [finding.type for finding in watcher.check(page("<p>Shut</p>"))] == ["redirect_changed", "text_changed"]


@pytest.mark.parametrize(
    ("code", "expected"), [("pay(1);steal()", "high"), ("pay(2)", "high"), ("/* built */ pay( 1 )\r\n", "info")]
)
def test_a_watched_script_alerts_on_any_other_token(code, expected):
    verdict = examine(Evidence(capture(code), baseline=capture("pay(1)"), script=True))
    verdict = verdict.conclude(None) if isinstance(verdict, SecondLook) else verdict
    assert [(finding.type, finding.severity) for finding in verdict.findings] == [("script_changed", expected)]


@pytest.mark.parametrize("body", ["", "<!DOCTYPE html><h1>Busy</h1>"])
def test_a_watched_script_that_is_empty_or_a_page_is_fetched_again(body):
    evidence = Evidence(capture(body), baseline=capture("pay(1)"), script=True)
    assert examine(evidence).conclude(capture("pay(1)")).findings == ()
    confirmed = examine(evidence).conclude(capture(body))
    assert (confirmed.baseline, confirmed.findings, bool(confirmed.trouble)) == (evidence.baseline, (), True)
