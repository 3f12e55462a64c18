"""An `items:` rule mutes what comes and goes in a list, and no edit of what stays."""

import json

import pytest

from sitewarden.detect import Rules, check_rules
from sitewarden.errors import InvalidInput
from sitewarden.review.trial import fitting_rules
from tests.shared.detect.watching import Watcher, alerts, capture, diff, page

NEWS = ["Council votes to dredge", "Lifeboat rescues two kayakers", "Oyster harvest is late", "Ferry fares will rise"]
NEWS += ["New keeper for the light", "Storm tears a roof off", "Regatta draws a crowd", "Seals return to the bank"]


def stories(rows):
    story = "<article><h2><a href=/{0}>{1}</a></h2><p>{2}</p><p><a href=/{0}>Read more</a></p></article>"
    return capture(page(f"<div id=top>{''.join(story.format(*row) for row in rows)}</div>"))


def lines(rows):
    return capture(page(f"<ul id=top>{''.join(f'<li>{text}: {state}' for _, text, state in rows)}</ul>"))


def log(rows):
    cells = (f"<tr><td>2026-11-1{at}<td>nightly<td>{state}" for at, _, state in rows)
    return capture(page(f"<table id=top>{''.join(cells)}</table>"))


def jobs(rows):
    listed = [{"id": at, "name": text, "state": state, "tags": ["a"]} for at, text, state in rows]
    return capture(json.dumps({"jobs": listed}), headers=(("content-type", "application/json"),))


def latest(top, edited=None):
    return [(at, NEWS[at], "Withdrawn" if at == edited else "Open") for at in range(top, top - 4, -1)]


@pytest.mark.parametrize(
    ("show", "rule"),
    [(stories, "#top > article"), (lines, "#top > li"), (log, "#top tbody > tr"), (jobs, "$.jobs[*]")],
)
def test_whichever_alert_of_a_new_item_is_called_noise_the_next_items_are_muted_and_edits_are_not(show, rule):
    watcher, pair = Watcher(), (show(latest(3)), show(latest(4)))
    watcher.check(pair[0])
    proposed = {
        fitting_rules(found, "mute", [pair], Rules(), "").fits[0].candidate.rule for found in watcher.check(pair[1])
    }
    assert proposed == {f"items:{rule}"}
    watcher.rules = Rules(mute=tuple(proposed))
    assert watcher.check(show(latest(6))) == []
    assert all(f"items:{rule}" in note.reason for note in watcher.verdict.findings)
    [edit] = watcher.check(show(latest(7, edited=5)))
    assert "Open" in edit.old
    assert "Withdrawn" in edit.new
    assert fitting_rules(edit, "mute", [(show(latest(6)), show(latest(7, 5)))], Rules(), "").fits[0].turnover == 0


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("Open today", "Shut for good", "text_changed"),
        ("<a href=/a>Fares rise in May</a>", "<a href=/b>Fares rise in June</a>", "text_changed"),
        ("<a href=/a>Fares</a>", "<a href=https://other.example/>Fares</a>", "link_changed"),
        ("<p>Fares of the ferry</p>", "<p>Fares of the ferry</p><p>Sold out</p>", "text_added"),
        ("Fares", "Fares<li>Pay to IBAN DE89 3704 0044 0532 0130 00", "payment_destination_changed"),
        ("Fares", "Fares<li><a hidden href='https://pills.example/'>cheap pills</a>", "hidden_link_added"),
    ],
)
def test_an_item_that_is_edited_in_its_place_alerts_and_so_does_tampering_in_a_new_one(old, new, kind):
    pages = (page(f"<ul><li>Tides<li>{item}<li>Charts</ul>") for item in (old, new))
    assert [edit.type for edit in alerts(diff(*pages, mute=("items:li",)))] == [kind]


@pytest.mark.parametrize(("into", "rule"), [("matters", "items:li"), ("mute", "items:"), ("mute", "items:items:li")])
def test_a_rule_for_items_that_cannot_be_used_is_refused(into, rule):
    with pytest.raises(InvalidInput, match="cannot be used"):
        check_rules(Rules(**{into: (rule,)}))
