import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitewarden.detect.document import Block, Document, Fact
from sitewarden.detect.model import Rules, Unreadable
from sitewarden.detect.rules import MAX_RULE_LENGTH, MAX_RULES, apply_patterns, check_rules, selectors
from sitewarden.errors import InvalidInput

SCRIPT = Fact("script", "", "https://shop.example/order-77.js")
PAGE = Document(
    "html",
    (Block("Order 77 ships on Monday"), Block("Große Auswahl"), Block("12 in stock, 3 on order")),
    (Fact("price", "Kettle", "25 EUR"), SCRIPT),
)


def texts(document):
    return [block.text for block in document.blocks]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (Rules(ignore=("div >",)), "ignore rule 'div >' cannot be used: it is not a CSS selector"),
        (Rules(only=(" ",)), "only rule ' ' cannot be used: it is empty"),
        (Rules(only=("//div",)), "XPath is not supported"),
        (Rules(ignore=("text: ",)), "text to look for is empty"),
        (Rules(ignore=("regex:(a",)), "missing )"),
        (Rules(ignore=(r"regex:(a)\1",)), "no back-references"),
        (Rules(ignore=(r"regex:\d*",)), "matches empty text"),
        (Rules(ignore=(r"regex:\pL{20}",)), "too large"),
        (Rules(ignore=("regex:\udcff",)), "not text"),
        (Rules(only=("$.a[",)), "only rule '$.a[' cannot be used: the path"),
        (Rules(alert_when=("cheap",)), "alert_when rule 'cheap' cannot be used: a condition starts with"),
        (Rules(alert_when=("below:1,50",)), "decimal point"),
        (Rules(ignore=("p",) * (MAX_RULES + 1)), "51 ignore rules; the limit is 50"),
        (Rules(only=("p" * (MAX_RULE_LENGTH + 1),)), "1001 characters; the limit is 1000"),
    ],
)
def test_a_bad_rule_is_named_with_its_cause(rules, message):
    with pytest.raises(InvalidInput) as refusal:
        check_rules(rules)
    assert message in str(refusal.value)


def test_a_plain_string_is_a_selector():
    strings = ("#price", "text:a", "regex:a", "$.a", "json:$.a", "main p, .x")
    check_rules(Rules(ignore=strings, only=strings))
    assert selectors(strings) == ("#price", "main p, .x")


def test_an_ignored_phrase_takes_its_whole_block_whatever_its_case():
    assert texts(apply_patterns(PAGE, Rules(ignore=("text:GROSSE  auswahl", "text:monday")))) == [PAGE.blocks[2].text]


def test_an_ignored_expression_takes_only_its_match_and_never_a_security_fact():
    document = apply_patterns(PAGE, Rules(ignore=(r"regex:\d+",)))
    assert texts(document) == ["Order ships on Monday", "Große Auswahl", "in stock, on order"]
    assert SCRIPT in document.facts
    assert not document.selected


def test_only_keeps_what_any_pattern_matches_and_the_security_facts():
    document = apply_patterns(PAGE, Rules(only=(r"regex:\d+ in", "regex:in stock", r"regex:3 on", "text:auswahl")))
    assert texts(document) == ["Große Auswahl", "12 in stock 3 on"]
    assert (document.facts, document.selected, document.unmatched) == ((SCRIPT,), True, ())


@pytest.mark.parametrize(
    ("kind", "rule"),
    [("html", "text:gone"), ("text", "regex:gone"), ("html", "$.a"), ("pdf", "#a"), ("binary", "text:Order")],
)
def test_an_only_rule_that_selects_nothing_is_reported(kind, rule):
    assert apply_patterns(Document(kind, PAGE.blocks), Rules(only=(rule,))).unmatched == (rule,)


def test_an_only_rule_for_another_kind_of_content_hides_nothing():
    assert apply_patterns(Document("pdf", PAGE.blocks), Rules(only=("main",))).blocks == PAGE.blocks


def test_an_expression_that_would_backtrack_for_ever_just_fails_to_match():
    page = Document("text", (Block("a" * 100_000 + "!"),))
    assert apply_patterns(page, Rules(ignore=("regex:(a+)+$",))) == page


def test_an_expression_that_reads_the_block_again_for_each_match_is_stopped():
    with pytest.raises(Unreadable, match="too much work"):
        apply_patterns(Document("text", (Block("a" * 1_000_000),)), Rules(ignore=("regex:a.*bcdefghijklmnopqrst|a",)))


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(st.sampled_from(["", "text:", "regex:", "$", "$[?@"]), st.text("ab1.*+?[](){},:'\"\\@=<> |^é", max_size=10))
def test_any_string_is_refused_by_name_or_can_be_applied(prefix, rest):
    rules = Rules(ignore=(prefix + rest,))
    try:
        check_rules(rules)
    except InvalidInput as error:
        outcome = repr(prefix + rest) in str(error)
    else:
        outcome = all(texts(apply_patterns(PAGE, rules)))
    assert outcome


def test_a_unicode_class_is_not_mistaken_for_a_costly_expression():
    page = Document("text", (Block("word " * 400_000 + "2027"),))
    assert texts(apply_patterns(page, Rules(only=(r"regex:\pL+ \d{4}",)))) == ["word 2027"]


def test_only_a_whole_block_keeps_its_links():
    page = Document("html", (Block("4 left, see more", links=("https://shop.example/more",)),))
    assert apply_patterns(page, Rules(only=("text:left",))).blocks == page.blocks
    assert apply_patterns(page, Rules(only=(r"regex:\d left",))).blocks == (Block("4 left"),)
