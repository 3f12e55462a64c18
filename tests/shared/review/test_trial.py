"""A proposal is made from two values of a slot. It must hold for further ones, and for nothing beside them."""

import json

import pytest

from sitewarden.detect import Rules
from sitewarden.review.trial import fitting_rules
from tests.shared.detect.watching import Watcher, capture, page

QUOTES = ["The rope is a sailor's oldest friend.", "The sea is never twice alike.", "Mind your fenders!", "Fog hides"]
LOT = "<item><guid>{0}</guid><title>Lot: {0}</title></item>"
FEED = "<rss><channel><title>Harbour</title>{}<item><guid>b</guid><title>Dues are BESIDE</title></item></channel></rss>"


def html(markup):
    return lambda value: page(markup.replace("VALUE", str(value)))


def feed(item):
    return lambda value: FEED.format(item.replace("VALUE", str(value)))


def listed(count):
    items = "".join(f"<li>{text}</li>" for text in QUOTES[:count])
    return page(f"<div id=latest><h2>Latest, BESIDE</h2><ul><li>Welcome aboard</li>{items}</ul></div>")


def rows(value):
    return json.dumps({"rows": [{"id": 7, "load": value, "note": "BESIDE"}, {"id": 8, "load": "BESIDE"}]})


SLOTS = {
    "quote": (html("<p class='css-1a2b3c motto'>VALUE</p><p>BESIDE</p>"), QUOTES, "p.motto"),
    "bare quote": (html("<p>VALUE</p><p>BESIDE</p>"), QUOTES, "main > p:nth-of-type(3)"),
    "quote under a heading": (html("<h2>Motto</h2><p>VALUE</p><p>BESIDE</p>"), QUOTES, "after:Motto"),
    "quote after a label": (html("<p>Motto: VALUE — Open BESIDE days</p>"), QUOTES, None),
    "inline quote": (html("<p>We say <q>VALUE</q> and BESIDE too</p>"), QUOTES, "main q"),
    "counter": (html("<p>We moor VALUE since BESIDE.</p>"), ["2 boats", "3 boats", "1 boat", "1,204 boats"], None),
    "counter in Chinese": (html("<p>本港已停泊VALUE艘船，BESIDE。</p>"), [8, 9, 10, 1200], None),
    "date": (html("<p>Due VALUE by BESIDE</p>"), ["5 May 2031", "9 May 2031", "1 June 2031", "2 May 2032"], None),
    "token": (html("<p>Batch VALUE is BESIDE</p>"), ["k3x9a1", "77fq2z", "abcdef", "9-x"], None),
    "cell": (html("<table><tr><td>Ash<td>VALUE<td>BESIDE<tr><td>Elm<td>4<td>x</table>"), [1, 2, 30, 4], None),
    "link": (html("<p><a href='/boat/VALUE'>A boat, BESIDE</a></p>"), "abcd", "link:https://shop.example/boat/"),
    "image": (html("<img alt=BESIDE src=/cam/VALUE.jpg>"), ["dawn", "noon", "dusk", "night"], None),
    "title": (lambda v: page("<p>BESIDE</p>").replace("<title>", f"<title>({v}) "), [1, 2, 3, 40], None),
    "list": (listed, [1, 2, 4, 0], "items:#latest ul > li"),
    "banner": (lambda v: page(f"{v and f'<p class=flash>{v}</p>'}<p>BESIDE</p>"), ["", *QUOTES[:2], ""], "p.flash"),
    "JSON value": (rows, [1, 2, "high", None], "$.rows[?@.id == 7].load"),
    "JSON sentence": (lambda v: json.dumps({"s": f"We moor {v} boats at BESIDE"}), [2, 3, 4, 50], None),
    "feed entry": (feed("<item><guid>a</guid><title>VALUE</title></item>"), QUOTES, "entry:a"),
    "new entries": (feed("VALUE"), ["", *map(LOT.format, QUOTES[:3])], "items:regex:^Lot:"),
    "line of text": (lambda v: f"Notices\nMotto\n{v}\nDues are BESIDE\n", QUOTES, "after:Motto"),
}  # fmt: skip


def served(body):
    kind = {"{": "application/json", "N": "text/plain"}.get(body[0], "text/xml" if "<rss" in body else "text/html")
    return capture(body, headers=(("content-type", f"{kind}; charset=utf-8"),))


@pytest.mark.parametrize("slot", SLOTS)
def test_the_narrowest_rule_mutes_the_next_values_and_nothing_beside_them(slot):
    show, values, expected = SLOTS[slot]
    captures, watcher = [served(show(value)) for value in values], Watcher()
    watcher.check(captures[0])
    [found] = watcher.check(captures[1])
    fits = fitting_rules(found, "mute", [tuple(captures[:2])], Rules(), "").fits
    rule = fits[0].candidate.rule
    assert rule == (expected or rule)
    watcher.rules = Rules(mute=(rule,))
    assert [watcher.check(each) for each in captures[1:]] == [[]] * 3, rule
    last = show(values[1])
    for at in (at for at in range(len(last)) if last.startswith("BESIDE", at)):
        edited = f"{last[:at]}EDITED{last[at + 6 :]}"
        assert any("EDITED" in (edit.new or "") for edit in watcher.check(served(edited))), rule
    general = [fit.size for fit in fits if not fit.candidate.is_literal and not fit.turnover]
    assert general == sorted(set(general))


def test_a_clock_in_the_same_block_is_left_to_its_recogniser():
    def shown(boats, minutes):
        return page(f"<p>Boats in the harbour now: {boats}. Counted {minutes} minutes ago.</p>")

    watcher = Watcher()
    watcher.check(shown(4, 5))
    old = watcher.verdict.baseline
    [found] = watcher.check(shown(5, 65))
    [fit, *_] = fitting_rules(found, "mute", [(old, watcher.verdict.baseline)], Rules(), "").fits
    assert fit.characters == 1
    watcher.rules = Rules(mute=(fit.candidate.rule,))
    assert watcher.check(page("<p>Boats in the harbour now: 9. Counted 2 hours ago.</p>")) == []


def test_a_rule_is_tried_on_the_page_as_the_present_rules_leave_it():
    old, new = (capture(page(f"<p class=x>gone</p><p>{quote}</p><p>Open</p>")) for quote in QUOTES[:2])
    watcher = Watcher(Rules(ignore=("p.x",)))
    watcher.check(old)
    [found] = watcher.check(new)
    rule = fitting_rules(found, "mute", [(old, new)], watcher.rules, "").fits[0].candidate.rule
    assert rule == "main > p:nth-of-type(4)"
    assert fitting_rules(found, "mute", [(old, new)], Rules(("p.x",), mute=(rule,)), "").is_covered


@pytest.mark.parametrize(
    ("markup", "values"),
    [("<p>VALUE views</p>", [120, 135, 150, 170, 9]), ("<div class=advert>VALUE</div>", [*QUOTES, "Buy paint"])],
)
def test_noise_that_matters_is_found_although_its_own_values_are_no_longer_stored(markup, values):
    captures, watcher = [capture(html(markup)(value)) for value in values], Watcher()
    assert [watcher.check(each) for each in captures[:3]] == [[]] * 3
    [note] = watcher.verdict.findings
    watcher.check(captures[3])
    fits = fitting_rules(note, "matters", [(captures[0], captures[3])], Rules(), watcher.verdict.memory).fits
    watcher.rules = Rules(matters=(fits[0].candidate.rule,))
    assert watcher.check(captures[3]) == []
    assert [edit.severity for edit in watcher.check(captures[4])] == ["low"]


def test_a_rule_must_mute_a_link_that_went_with_the_edit_although_the_snapshot_is_older_than_the_check():
    def shown(age, tag):
        return page(f"<table><tr><td>{age}<td><a href=/c/1>Mend the spring tides</a>{tag}<td>editor</table>")

    watcher = Watcher()
    watcher.check(shown("5 minutes ago", "<a href=/log>main</a>"))
    snapshot = watcher.verdict.baseline
    assert watcher.check(shown("65 minutes ago", "<a href=/log>main</a>")) == []
    before, edited = watcher.verdict, shown("65 minutes ago", "")
    [found] = watcher.check(capture(edited, before.baseline.date))
    fits = fitting_rules(found, "mute", [(snapshot, watcher.verdict.baseline)], Rules(), "").fits
    assert fits
    for fit in fits:
        ruled = Watcher(Rules(mute=(fit.candidate.rule,)), before)
        assert ruled.check(capture(edited, before.baseline.date)) == [], fit.candidate.rule
