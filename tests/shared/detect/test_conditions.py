from itertools import pairwise

import pytest

from sitewarden.detect.conditions import apply_conditions, condition_findings
from sitewarden.detect.document import Block, Document, Fact
from sitewarden.detect.formats import read_other
from sitewarden.detect.model import Capture, Finding, Rules
from sitewarden.detect.rules import apply_patterns
from sitewarden.severity import Severity


def page(*texts, facts=()):
    return Document("html", tuple(map(Block, texts)), facts)


def api(text):
    return read_other(Capture("https://shop.example/", text.encode()), Rules())


def met(condition, old, new):
    findings = condition_findings(old, new, Rules(alert_when=(condition,)))
    return [(finding.old, finding.new) for finding in findings if finding.type == "condition_met"]


@pytest.mark.parametrize(
    ("condition", "history", "alerts"),
    [
        ("appears:in stock", ["Sold out", "In stock", "In stock now", "Sold out", "IN STOCK"], [1, 4]),
        ("disappears:text:sold out", ["Sold out", "Still sold out", "Buy", "Buy now"], [2]),
        (r"appears:regex:v3\.\d", ["v2.9", "v3.0", "v3.1"], [1]),
        ("below:100", ["120 €", "100 €", "99,99 €", "80 €", "110 €", "90 €"], [2, 5]),
        ("above:1000 text:level", ["Level 999", "Level 1.001", "Level 1 200"], [1]),
        ("below:-5", ["−2 °C", "−7 °C"], [1]),
        ("below:1.80 text:diesel", ["Diesel 1,859 €", "Diesel 1,799 €"], [1]),
        ("below:5 text:left", ["Row 2: 9 left", "Row 2: 4 left"], [1]),
        (r"below:50 regex:was \S+ now (\S+)", ["was $40 now $60", "was $60 now $45"], [1]),
    ],
)
def test_a_condition_alerts_once_at_each_crossing(condition, history, alerts):
    steps = enumerate(pairwise(map(page, history)), 1)
    assert [number for number, (old, new) in steps if met(condition, old, new)] == alerts


def test_the_number_may_stand_in_the_block_after_its_label():
    old, new = page("3 reviews", "Price", "$120"), page("3 reviews", "Price", "$95")
    assert met("below:100 text:price", old, new) == [("Price $120", "Price $95")]


def test_a_second_number_that_crosses_alerts_although_one_is_already_past():
    old, new = page("Lamp $18", "Kettle $25"), page("Lamp $18", "Kettle $19")
    assert met("below:20", old, new) == [("Kettle $25", "Kettle $19")]


def test_a_bare_threshold_reads_the_products_price_where_the_page_states_one():
    old, new = (page("2 reviews", facts=(Fact("price", "Mixer 3000", price),)) for price in ("120 EUR", "99.50 EUR"))
    assert met("below:100", old, new) == [("Mixer 3000: 120 EUR", "Mixer 3000: 99.50 EUR")]


def test_availability_counts_as_text():
    old, new = (page("Kettle", facts=(Fact("availability", "Kettle", state),)) for state in ("sold out", "in stock"))
    assert met("appears:in stock", old, new) == [(None, "Kettle: in stock")]


def test_json_numbers_are_exact_and_followed_by_their_path():
    old = api('[{"id": 1, "price": 1.125}, {"id": 2, "price": 30}]')
    new = api('[{"id": 1, "price": 30}, {"id": 2, "price": 2.125}]')
    assert met("below:20 text:price", old, new) == [("$[id=2].price: 30", "$[id=2].price: 2.125")]


def test_a_threshold_that_loses_its_number_says_so_once():
    rules = Rules(alert_when=("below:100 text:price",))
    (finding,) = condition_findings(page("Price 120"), page("Ask us"), rules)
    assert (finding.type, finding.old) == ("condition_unmatched", "Price 120")
    assert condition_findings(page("Ask us"), page("Ask us today"), rules) == []


def test_conditions_silence_ordinary_edits_but_not_danger_or_trouble():
    findings = [
        Finding(kind, severity, "main", "a", "b", "It changed.")
        for kind, severity in [
            ("text_changed", Severity.MEDIUM),
            ("text_added", Severity.HIGH),
            ("header_changed", Severity.LOW),
            ("page_unreachable", Severity.MEDIUM),
        ]
    ]
    result = apply_conditions(page("a"), page("b"), Rules(alert_when=("appears:b",)), findings)
    assert [(f.type, f.severity) for f in result[:2]] == [("condition_met", "medium"), ("text_changed", "info")]
    assert result[2:] == findings[1:]
    assert apply_conditions(page("a"), page("b"), Rules(), findings) == findings


def test_text_appears_when_it_is_no_longer_hidden():
    old = Document("html", (Block("In stock", hidden=True),))
    assert met("appears:in stock", old, page("In stock")) == [(None, "In stock")]


def test_a_number_is_found_in_json_that_an_expression_has_cut_down():
    old, new = (apply_patterns(api(f'{{"left": {n}}}'), Rules(only=(r"regex:\d+",))) for n in (12, 9))
    assert met("below:10", old, new) == [("12", "9")]
