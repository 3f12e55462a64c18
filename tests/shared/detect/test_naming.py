from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from sitewarden.detect.css import select
from sitewarden.detect.naming import stable_selector
from sitewarden.errors import InvalidInput


def named(html, *others):
    tree = LexborHTMLParser(html)
    return stable_selector(tree, tree.css_first("[it]"), [LexborHTMLParser(other) for other in others])


@pytest.mark.parametrize(
    ("html", "selector"),
    [
        ("<p id=motto it></p><p></p>", "#motto"),
        ("<p id=post-1234 class='css-1x2y3z mt-3 is-open motto' it></p><p></p>", "p.motto"),
        ("<p class='sc-bdVaJa kXyZab _3fK9a' data-testid=motto it></p><p></p>", 'p[data-testid="motto"]'),
        ("<p class=Home_motto__aB3xZ it></p><p></p>", 'p[class*="Home_motto__"]'),
        ("<div class=box><p it></p></div><p></p>", "div.box p"),
        ("<footer><b class=n it></b></footer><b class=n></b>", "footer b.n"),
        ("<div id=news><h2></h2><p></p><p id=':r1:' it></p></div>", "#news > p:nth-of-type(2)"),
        ("<p></p><o:p it></o:p>", "body > *:nth-child(2)"),
    ],
)
def test_names_come_before_positions_and_generated_names_are_passed_over(html, selector):
    assert named(html) == selector


def test_a_name_that_another_version_lacks_is_passed_over():
    assert named("<p class='rain sky' it></p><p></p>", "<p class='sun sky'></p><p></p>") == "p.sky"


def test_an_element_too_deep_to_name_is_refused():
    with pytest.raises(InvalidInput, match="too deep"):
        named(("<div>" * 40 + "<p></p>" + "</div>" * 40) + "<div>" * 40 + "<p it></p>")


@pytest.mark.parametrize("series", ["oscar-product-es", "gitea-milestones-pt", "monit-home"])
def test_on_real_pages_each_selector_matches_just_its_element(series):
    tree = LexborHTMLParser(min(Path(__file__).parents[2].glob(f"pages/{series}/*.html")).read_bytes())
    for node in tree.css("*")[::5]:
        assert [each.mem_id for each in select(tree, stable_selector(tree, node))] == [node.mem_id]
