import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from sitewarden.detect.css import parse_selector, select
from sitewarden.errors import InvalidInput

PAGE = LexborHTMLParser(
    '<div id="a" class="x"> <p id="b" title="1, 2 > 3">t</p> <!-- c --> <p id="c" class="x"><b id="d"></b></p>'
    '<div id="e"><p id="f" class="md:wide"></p> <b id="g" class="x"></b><div id="h"><p id="1"></p></div></div></div>'
)
COMPOUNDS = ["div", "p", "b", "*", ".x", "p:not(.x)", ":is(b, p)", "div:has(> b)", ":nth-child(2n + 1)"]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.sampled_from(COMPOUNDS),
    st.lists(st.tuples(st.sampled_from([" ", " > ", "+", " ~ ", ", "]), st.sampled_from(COMPOUNDS)), max_size=3),
)
def test_a_chain_selects_what_lexbor_selects(first, rest):
    selector = first + "".join(combinator + compound for combinator, compound in rest)
    assert sorted(node.mem_id for node in select(PAGE, selector)) == sorted({n.mem_id for n in PAGE.css(selector)})


@pytest.mark.parametrize(
    ("selector", "ids"),
    [
        ('div [title="1, 2 > 3"]', ["b"]),
        ("div [class ~= x] b", ["d"]),
        (r"div .md\:wide:not(b)", ["f"]),
        (r"#h #\31 ", ["1"]),
        ("b:not(p b)", ["g"]),
        ("p:has(+ p, > b)", ["b", "c"]),
        ('p:lexbor-contains("T" i)', ["b"]),
    ],
)
def test_punctuation_in_strings_brackets_and_escapes_is_no_combinator(selector, ids):
    assert [node.id for node in select(PAGE, selector)] == ids


def test_a_long_chain_does_not_backtrack():
    tree = LexborHTMLParser("<div>" * 200 + "<p></p>" * 2000)
    assert select(tree, "b " + "div " * 20 + "p") == []
    assert len(select(tree, "div " * 20 + "p ~ p ~ p ~ p")) == 1997


@pytest.mark.parametrize(
    "selector",
    [
        "div:has(div:has(b))",
        "div:HAS(div b)",
        "p:is(b div div)",
        "p:not(b ~ p)",
        "p:has(:nth-child(9))",
        "p:nth-child(2 of :nth-child(2 of p))",
        r"div:h\61s(div:h\61s(b))",
        "p:is(b/**/ div)",
        "p:is(b div div",
        "p " * 33,
    ],
)
def test_a_selector_that_lexbor_could_spend_hours_on_is_refused(selector):
    with pytest.raises(InvalidInput):
        parse_selector(selector)
