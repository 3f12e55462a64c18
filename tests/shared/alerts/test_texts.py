import pytest

from sitewarden.alerts.outline import outline
from sitewarden.alerts.texts import chat_text, chat_title, sms_text
from sitewarden.alerts.trial import trial_alert
from tests.support.alerts import PUBLIC_URL, an_alert
from tests.support.records import a_change

FILLER = "Berths are given out in order. " * 20
PAGE = "https://harbour.example/fees"
ADDED_PAGE = {"type": "page_added", "reason": "A new page.", "old": None, "new": PAGE, "urls": (PAGE,)}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"old": "€9.50", "new": "€12"}, "Edited. Was: EUR9.50 Now: EUR12 "),
        ({"old": f"{FILLER}It is open. {FILLER}", "new": f"{FILLER}It is shut. {FILLER}"}, " It is shut. Berths are"),
        ({"reason": "Text was removed.", "old": f"Free berths. {FILLER}", "new": None}, "removed: Free berths. "),
        (
            {"reason": "The page loads a new script from another site.", "old": None, "new": "https://cdn.evil.test/a"},
            "from another site: cdn.evil.test/a ",
        ),
        (ADDED_PAGE, "A new page. Page: /fees "),
    ],
)
def test_an_sms_says_what_changed_beside_its_link(fields, words):
    change = a_change(**fields)
    text = sms_text(outline(an_alert(change), PUBLIC_URL), 160)
    assert words in text
    assert (len(text) <= 160, text.isascii(), text.endswith(change.id)) == (True, True, True)


def test_a_new_page_is_named_once():
    assert chat_text(outline(an_alert(a_change(**ADDED_PAGE)), None), bool) == f"LOW: A new page.\nPage: {PAGE}"


def test_the_changes_that_do_not_fit_have_a_link_to_the_inbox():
    text = chat_text(outline(an_alert(a_change(), a_change(), a_change()), PUBLIC_URL), lambda text: len(text) < 220)
    assert text.endswith(f"And 2 more changes. {PUBLIC_URL}/")


def test_a_test_is_not_announced_as_a_change():
    assert chat_title(outline(trial_alert(1), PUBLIC_URL)) == "Test alert"
