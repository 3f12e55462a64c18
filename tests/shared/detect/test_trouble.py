import pytest

from tests.shared.detect.watching import PROSE, Watcher, alerts, capture, diff, page

GOOD = page("<p>Rope costs £10.</p>")
TROUBLE = [
    "",
    " \n",
    "<html><head></head><body></body></html>",
    "<title>Just a moment...</title><p>Checking your browser.</p><script>solve(1)</script>",
    "<title>502 Bad Gateway</title><h1>502 Bad Gateway</h1><hr>nginx",
    "<h1>Error establishing a database connection</h1>",
    "<h1>We'll be back soon!</h1><p>We are doing some work on the site.</p>",
    "<title>Waiting Room</title><h1>You are now in line.</h1><p>Your wait is 5 minutes.</p>",
    "<meta http-equiv=refresh content='0;/.well-known/sgcaptcha/?y=1787099505.768'>",
    "<h1>Wartungsarbeiten</h1><p>Bitte versuchen Sie es später.</p>",
    "<h1>ただいまメンテナンス中です</h1>",
]


@pytest.fixture
def watcher():
    watcher = Watcher()
    watcher.check(GOOD)
    return watcher


@pytest.mark.parametrize("reply", [*TROUBLE, GOOD.replace(PROSE, "<h1>Page not found</h1>")])
def test_confirmed_trouble_keeps_the_baseline_and_the_page_returns_in_silence(watcher, reply):
    baseline = watcher.verdict.baseline
    assert watcher.check(reply) == []
    assert (watcher.fetches, watcher.verdict.baseline, watcher.verdict.last_seen) == (2, baseline, baseline)
    assert watcher.verdict.trouble.startswith("the reply is ")
    assert (watcher.check(GOOD), watcher.verdict.trouble) == ([], None)
    assert [finding.type for finding in alerts(diff(GOOD, reply))] == ["page_unreachable"]


@pytest.mark.parametrize("reply", TROUBLE)
def test_trouble_is_no_first_baseline(reply):
    watcher = Watcher()
    watcher.check(reply)
    assert (watcher.verdict.baseline, bool(watcher.verdict.trouble)) == (None, True)


def test_one_bad_reply_does_not_count_and_the_second_is_judged(watcher):
    found = watcher.check("", GOOD.replace("10", "11"))
    assert ([finding.new for finding in found], watcher.verdict.trouble) == (["Rope costs £11."], None)


@pytest.mark.parametrize(
    "reply",
    [
        "<h1>503 Service Unavailable</h1><p>Your site is owned by Team Zero. Pay us.</p>",
        "<title>Under maintenance</title><h1>Hacked by Night Crew</h1>",
        "<h1>503 Service Unavailable</h1><p>Pay to bc1qar0srrr7xfkvy5l643lydnw9re59gtzzwf5mdq to get it back.</p>",
        "<h1>Under maintenance</h1><script src=//evil.example/a.js></script>",
        "<h1>Verify you are human</h1><form action=//evil.example><input type=password></form>",
        "<h1>Under maintenance</h1><p hidden><a href=//pills.example>pills</a></p>",
        "<script>location.href='https://evil.example/'</script>",
        "<meta http-equiv=refresh content='0;url=//evil.example'>",
        "<img src=//evil.example/flag.png>",
    ],
)
def test_an_intruder_cannot_hide_behind_an_error_page(watcher, reply):
    assert {finding.severity for finding in watcher.check(reply)} & {"high", "critical"}
    assert watcher.check(reply) == []


@pytest.mark.parametrize(
    "reply",
    [
        page("<p>The slipway is closed for maintenance.</p>"),
        page("<h2>What to do about error 404</h2>"),
        "<title>Harbour stores</title><h1>Harbour stores</h1><p>The shop is closed for maintenance.</p><p>Sorry.</p>",
    ],
)
def test_a_page_that_speaks_of_trouble_is_a_change(watcher, reply):
    assert watcher.check(reply)
    assert watcher.verdict.trouble is None


@pytest.mark.parametrize(
    "first",
    [
        "<title>App</title><div id=root></div><script src=/app.js></script>",
        "<title>Status</title><h1>Status</h1><p>Mail: temporarily unavailable</p>",
        "<title>Lift maintenance</title><h1>Lift maintenance</h1><p>The lift is serviced in May.</p>",
        "<title>Rate limits</title><h1>Rate limits</h1><p>You may send 60 requests a minute.</p>",
        "<title>Scheduled maintenance</title><h1>Scheduled maintenance</h1><p>None is planned.</p>",
    ],
)
def test_a_sparse_page_can_be_a_baseline(first):
    watcher = Watcher()
    watcher.check(first)
    assert (watcher.verdict.trouble, watcher.verdict.baseline.body) == (None, first.encode())


def test_an_error_in_json_is_trouble_and_an_empty_list_is_a_change():
    def data(text):
        return capture(text, headers=(("content-type", "application/json"),))

    watcher = Watcher()
    watcher.check(data('{"berths": [{"id": 1, "state": "free"}]}'))
    assert watcher.check(data('{"error": "try later"}')) == []
    assert watcher.verdict.trouble
    assert watcher.check(data('{"berths": []}'))
