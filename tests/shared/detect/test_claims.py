from dataclasses import replace
from pathlib import Path

import pytest

from sitewarden.detect import Rules, check_rules, learned_rules, native
from sitewarden.detect.page_rules import holds_on, on_page
from sitewarden.detect.reading import read
from sitewarden.errors import InvalidInput
from tests.shared.detect.watching import URL, Watcher, alerts, capture, diff, page

QUOTES = ["Rope is the sailor's oldest friend", "Calm seas never made anyone skilful", "Mind your fenders, always"]
QUOTES += ["Fog hides what charts reveal", "Every knot has its own purpose", "Tides wait for nobody at all"]


def quoted(text, beside="Open daily."):
    return page(f"<h2>Motto</h2><p class=motto>{text}</p><p>{beside}</p>")


@pytest.mark.parametrize("rule", ["p.motto", "after:motto", "main > p:nth-of-type(3)", "on:/page .motto"])
def test_a_muted_block_is_recorded_as_noise_and_its_neighbour_still_alerts(rule):
    [note] = diff(quoted(QUOTES[0]), quoted(QUOTES[1]), mute=(rule,))
    assert (note.severity, note.new, rule.split("/page ")[-1] in note.reason) == ("info", QUOTES[1], True)
    [edit] = alerts(diff(quoted(QUOTES[0]), quoted(QUOTES[1], "Shut daily."), mute=(rule,)))
    assert edit.new == "Shut daily."


@pytest.mark.parametrize("rule", ["b.n", "like:We moor {number} boats …", r"regex:moor ([\d,]+) boat"])
def test_an_edit_in_the_same_sentence_as_a_muted_part_alerts_with_its_whole_text(rule):
    def moored(number, where="12 piers"):
        return page(f"<p>We moor <b class=n>{number}</b> boats at {where}.</p>")

    assert alerts(diff(moored(12), moored("1,300"), mute=(rule,))) == []
    for number in (12, 13):
        [edit] = alerts(diff(moored(12), moored(number, "13 piers"), mute=(rule,)))
        assert (edit.old, edit.new) == ("We moor 12 boats at 12 piers.", f"We moor {number} boats at 13 piers.")
    assert [edit.type for edit in alerts(diff(moored(12), page(), mute=(rule,)))] == ["text_removed"]


@pytest.mark.parametrize(
    ("attack", "kind"),
    [
        ("<script src='https://skim.example/s.js'></script>", "external_script_added"),
        ("<form action='https://skim.example/'><input name=q></form>", "form_added"),
        ("Pay to IBAN DE89 3704 0044 0532 0130 00", "payment_destination_changed"),
        ("<a hidden href='https://pills.example/'>cheap pills</a>", "hidden_link_added"),
        ("Hacked by Crew", "page_defaced"),
    ],
)
def test_no_mute_rule_hides_tampering(attack, kind):
    rules = ("body", "div.box", "regex:.+", "type:text_added", "type:text_changed")
    found = diff(page("<div class=box>Fair winds</div>"), page(f"<div class=box>{attack}</div>"), mute=rules)
    assert kind in [each.type for each in alerts(found)]


@pytest.mark.parametrize("rule", ["after:Motto", "h2 + p"])
def test_a_rule_by_position_does_not_swallow_a_block_that_takes_the_place(rule):
    new = quoted(QUOTES[0]).replace("</h2>", "</h2><p>The slipway is closed.</p>")
    assert [edit.new for edit in alerts(diff(quoted(QUOTES[0]), new, mute=(rule,)))] == ["The slipway is closed."]


def test_a_muted_link_leaves_the_other_links_of_its_block_watched():
    def linked(one, other):
        return page(f"<p>See <a class=pick href=/{one}>a boat</a> or <a href=/{other}>the terms</a>.</p>")

    for rule in ("a.pick", "link:https://shop.example/boats/"):
        assert alerts(diff(linked("boats/a", "t"), linked("boats/b", "t"), mute=(rule,))) == []
        assert len(alerts(diff(linked("boats/a", "t"), linked("boats/b", "u"), mute=(rule,)))) == 1


def test_equal_parts_are_each_muted_and_overlapping_ones_do_not_add_up_to_the_block():
    old, new = page("<p><b>1</b> of <b>1</b> berths</p>"), page("<p><b>2</b> of <b>3</b> berths</p>")
    assert alerts(diff(old, new, mute=("b",))) == []
    assert len(alerts(diff(page("<p>1234 up</p>"), page("<p>1235 on</p>"), mute=(r"regex:((\d+))",)))) == 1


def test_a_muted_part_within_what_only_selects_is_muted():
    old, new = quoted(QUOTES[0]), quoted(QUOTES[1])
    for only, mute in (("main", ".motto"), (".motto", "main"), (".motto", ".motto")):
        assert alerts(diff(old, new, only=(only,), mute=(mute,))) == []


@pytest.mark.parametrize("series", ["django-admin-pl", "gitweb-summary", "oscar-product-es"])
def test_on_real_pages_the_marks_are_the_same_without_the_accelerator(series, monkeypatch):
    body = min(Path(__file__).parents[2].glob(f"pages/{series}/*.html")).read_text()
    rules = Rules(mute=("td", "a", "span"), matters=("li", "img"))
    quick = read(capture(body), rules)
    monkeypatch.setattr(native, "ENABLED", False)
    assert read(capture(body), rules) == quick
    assert quick.digest() == read(capture(body), Rules()).digest()


def test_these_rules_leave_the_document_as_it_is():
    html = page("<table><tr><td class=ad><p>a</p><td><b>b</b> <a href=/x><img src=i.png></a></table><i hidden>c</i>")
    plain, claimed = (read(capture(html), rules) for rules in (Rules(), Rules(mute=("td", "b", "a"), matters=("*",))))
    assert claimed.digest() == plain.digest()
    assert [block.context for block in claimed.blocks] == [block.context for block in plain.blocks]
    forged = html.replace("<b>", "<b data-sitewarden>")
    assert read(capture(forged), Rules()).blocks == plain.blocks


@pytest.mark.parametrize("disagreements", [1, 2, 4])
def test_muting_a_slot_that_owes_a_report_raises_nothing(disagreements):
    watcher = Watcher()
    watcher.check(quoted(QUOTES[0]))
    for at in range(1, disagreements + 1):
        assert watcher.check(quoted(QUOTES[at]), quoted(QUOTES[at + 1])) == []
    watcher.rules = Rules(mute=("p.motto",))
    assert [watcher.check(quoted(QUOTES[disagreements])) for _ in range(5)] == [[]] * 5


def test_muting_what_flaps_ends_without_a_word_and_so_does_taking_the_rule_back():
    watcher = Watcher()
    kinds = [[edit.type for edit in watcher.check(quoted(state))] for state in ["Bay 1", "Bay 2"] * 2]
    assert kinds[-1] == ["flapping"]
    watcher.rules = Rules(mute=("p.motto",))
    assert [watcher.check(quoted("Bay 3")) for _ in range(5)] == [[]] * 5
    watcher.rules = Rules()
    assert watcher.check(quoted("Bay 3")) == []
    assert [edit.new for edit in watcher.check(quoted("Bay 4"))] == ["Bay 4"]


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("<p>120 views</p>", "<p>135 views</p>", "like:{number} views"),
        ("<div class=advert>Buy rope</div>", "<div class=advert>Buy paint</div>", ".advert"),
        ("<img src=/logo.3f9a1c2b.png>", "<img src=/logo.77bd0e41.png>", "img"),
        ("<ul><li>Ash<li>Elm<li>Oak<li>Yew</ul>", "<ul><li>Oak<li>Ash<li>Yew<li>Elm</ul>", "main ul"),
        ("<!-- a -->", "<!-- b -->", "type:markup_changed"),
    ],
)
def test_what_matters_alerts_although_it_looks_like_noise(old, new, rule):
    assert alerts(diff(page(old), page(new))) == []
    [edit] = alerts(diff(page(old), page(new), matters=(rule,), mute=("main",), alert_when=("appears:Never",)))
    assert rule in edit.reason
    assert diff(page(old), page(old), matters=(rule,)) == []


def test_noise_beside_what_matters_stays_noise():
    old, new = page("<p>120 views, 4 comments</p>"), page("<p>135 views, 4 comments</p>")
    assert alerts(diff(old, new, matters=("like:… {number} comments",))) == []


def test_what_matters_is_not_learned_does_not_wait_and_never_flaps():
    watcher = Watcher()
    for at in range(4):
        watcher.check(quoted(QUOTES[at]), quoted(QUOTES[at + 1]))
    assert len(learned_rules(watcher.verdict.memory)) == 1
    watcher.rules = replace(watcher.rules, matters=("p.motto",))
    assert watcher.check(quoted(QUOTES[3])) == []
    for text in QUOTES[:2] * 3:
        found = watcher.check(quoted(text), quoted(QUOTES[5]))
        assert [(edit.type, edit.new) for edit in found] == [("text_changed", text)]
    assert learned_rules(watcher.verdict.memory) == []


@pytest.mark.parametrize(
    ("pages", "url", "holds"),
    [
        (URL, f"{URL}?utm_source=mail", True),
        (URL, f"{URL}/2", False),
        ("/page", "https://other.example/page", True),
        ("https://shop.example/pa*", URL, True),
        ("https://shop.example*", "https://shop.example.evil/", False),
        ("/list?id=*", "https://shop.example/list?id=4", True),
    ],
)
def test_a_rule_holds_on_the_pages_that_it_names(pages, url, holds):
    assert holds_on(f"on:{pages} p", url) is holds


def test_a_star_in_a_pages_address_stands_for_itself():
    rule = on_page(f"{URL}?q=*", "p")
    assert (holds_on(rule, f"{URL}?q=*"), holds_on(rule, f"{URL}?q=a")) == (True, False)


def test_ignore_and_only_can_be_for_one_page_too():
    old, new = quoted(QUOTES[0]), quoted(QUOTES[1])
    assert alerts(diff(old, new, ignore=("on:/page .motto",))) == alerts(diff(old, new, only=("on:/page h1",))) == []
    assert len(alerts(diff(old, new, ignore=("on:/other .motto",), only=("on:/other h1",)))) == 1


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("type:external_script_added", "cannot be muted"),
        ("type:txet_added", "text_added"),
        ("like:no hole", "what varies"),
        ("link:/out", "with its host"),
        ("on:/page", "a space and the rule"),
        ("on:ftp://a.example/ p", "only http"),
        ("after:", "nothing follows"),
        ("p >", "not a CSS selector"),
    ],
)
def test_a_rule_that_cannot_be_used_is_refused_with_its_cause(rule, cause):
    with pytest.raises(InvalidInput, match=cause):
        check_rules(Rules(mute=(rule,)))


@pytest.mark.parametrize("rule", ["body", "regex:.+", "items:main > *"])
def test_a_page_that_is_replaced_within_what_is_muted_alerts(rule):
    defaced = "<title>Harbour stores</title><main><h1><a href=/w>Casino</a></h1><p>Spin and win.</p></main>"
    watcher = Watcher(Rules(mute=(rule,)))
    watcher.check(page())
    for found in (watcher.check(defaced), alerts(diff(page(), defaced, mute=(rule,)))):
        assert [each.type for each in found] == ["page_replaced"]


def test_a_muted_page_that_is_another_at_each_fetch_stays_quiet():
    def whole(at):
        return f"<p>{QUOTES[at % 6]}</p><p>{QUOTES[(at + 3) % 6][::-1]}</p>"

    watcher = Watcher(Rules(mute=("p",)))
    assert [watcher.check(whole(at), whole(at + 1)) for at in range(6)] == [[]] * 6


def test_what_is_owed_from_before_a_rule_is_not_reported_if_it_differs_only_in_the_muted_part():
    def shown(boats, state):
        return page(f"<p>We moor {boats} boats, and the gate is {state}.</p>")

    watcher = Watcher()
    watcher.check(shown(4, "open"))
    assert watcher.check(shown(5, "shut"), shown(6, "ajar")) == []
    watcher.rules = Rules(mute=("like:We moor {number} boats…",))
    assert watcher.check(shown(7, "open")) == []
