from dataclasses import replace

import pytest

from sitewarden.detect import Evidence, Rules, examine_error
from tests.shared.detect.watching import PROSE, Watcher, alerts, capture, page

USUAL = "<script src=https://cdn.example/lib.js></script><script>track('https://stats.example/', 'shop')</script>"
GOOD = page("<form action=/pay></form>", head=USUAL)
CLOUDFLARE = (
    "<title>shop.example | 522: Connection timed out</title><link rel=stylesheet href=/cdn-cgi/styles/main.css>"
    "<h1>Connection timed out <span>Error code 522</span></h1>"
    "<div>Visit <a href='https://www.cloudflare.com/5xx-error-landing'>cloudflare.com</a> for more information.</div>"
    "<p>Cloudflare Ray ID: <strong>8f2a1c9d7b3e4f60</strong> <span class=hidden>192.0.2.1</span></p>"
    "<script>(function(){document.getElementById('cf-footer-ip').classList.remove('hidden')})()</script>"
)


def failing(watcher, body, status=503):
    last = watcher.verdict
    fresh = capture(body, watcher.now, status=status)
    findings, memory = examine_error(
        Evidence(fresh, watcher.rules, last.baseline, memory=last.memory, inventory=watcher.inventory)
    )
    watcher.verdict = replace(last, memory=memory)
    return [(finding.type, finding.severity) for finding in alerts(findings)]


@pytest.fixture
def watcher():
    watcher = Watcher(inventory=frozenset({"form https://search.example/q"}))
    watcher.check(GOOD)
    return watcher


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("<h1>Hacked by Night Crew</h1>", "page_defaced"),
        ("Hacked by Night Crew", "page_defaced"),
        (page("<p>Hacked by Night Crew</p>"), "page_defaced"),
        ("<h1>503 Service Unavailable</h1><p>Your site is owned by Team Zero. Pay us.</p>", "page_defaced"),
        ("<h1>Not found</h1><script src=//evil.example/a.js></script>", "external_script_added"),
        ("<h1>Sign in again</h1><form action=/pay><input type=password></form>", "sensitive_field_added"),
        ("<h1>Not found</h1><form action=//evil.example></form>", "form_action_changed"),
        ("<meta http-equiv=refresh content='0;url=//evil.example'>", "redirect_changed"),
        ("<h1>Not found</h1><p hidden><a href=//pills.example>pills</a></p>", "hidden_link_added"),
        ("<p>Pay to bc1qar0srrr7xfkvy5l643lydnw9re59gtzzwf5mdq today.</p>", "payment_destination_changed"),
    ],
)
def test_tampering_behind_an_error_status_alerts_once(watcher, body, kind):
    assert failing(watcher, body) == [(kind, "critical" if kind == "page_defaced" else "high")]
    assert not any(failing(watcher, body) for _ in range(15))
    assert watcher.check(GOOD) == []


def test_a_selector_does_not_hide_a_signature():
    watcher = Watcher(Rules(only=("main",)))
    watcher.check(GOOD)
    assert failing(watcher, "<h1>Hacked by Night Crew</h1>") == [("page_defaced", "critical")]


@pytest.mark.parametrize(
    "body",
    [
        "",
        '{"error": "not fou',
        "<title>502 Bad Gateway</title><center><h1>502 Bad Gateway</h1></center><hr><center>nginx</center>",
        "<h1>Not Found</h1><p>The requested URL /ransom was not found.</p><address>Apache/2.4 Server</address>",
        CLOUDFLARE,
        "<title>Just a moment...</title><script src=https://challenges.cloudflare.com/turnstile/v0/api.js></script>",
        page("<form action=/search><input name=q></form><script>focusSearch()</script>", head=USUAL).replace(
            PROSE, "<h1>Lost at sea</h1><p><a href=/news/1>Site hacked: what to do</a></p>"
        ),
        "<h1>Not found</h1><form action=https://search.example/q><input name=q></form>",
        pytest.param("<div>" * 12_000, id="too deep"),
    ],
)
def test_an_ordinary_error_page_gives_nothing(watcher, body):
    assert failing(watcher, body, 404) == []
