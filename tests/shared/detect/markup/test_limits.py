import pytest

from sitewarden.detect import Evidence, Unreadable, examine
from sitewarden.detect.markup.nesting import MAX_ATTRIBUTES, MAX_DEPTH, MAX_TAGS
from sitewarden.detect.reading import MAX_BODY_BYTES
from tests.shared.detect.watching import alerts, capture, diff

PAST_A_LIMIT = {
    "just too deep": (lambda: "<div>" * MAX_DEPTH + "x", "nested"),
    "far too deep": (lambda: "<div>" * 500_000, "nested"),
    "deep with stray end tags": (lambda: "<div></span>" * 200_000, "nested"),
    "deep with end tags in comments": (lambda: "<div><!--</div>-->" * 200_000, "nested"),
    "deep lists": (lambda: "<ul><li>" * 200_000, "nested"),
    "deep tables": (lambda: "<table><tr><td>" * 200_000, "nested"),
    "deep throughout": (lambda: "<div>" * 1900 + "<p></p>" * 500_000, "nested"),
    "open formatting": (lambda: "<p>" + "".join(f"<b id={n}>" for n in range(1000)) + "<p>x" * 20_000, "formatting"),
    "tags": (lambda: "<p>" * (MAX_TAGS + 1), "tags"),
    "attributes": (lambda: f"<p {' '.join(f'a{n}' for n in range(50 * MAX_ATTRIBUTES))}>", "attributes"),
    "bytes": (lambda: "x" * (MAX_BODY_BYTES + 1), "bytes"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_page_past_a_limit_is_refused_with_the_reason(name):
    make, reason = PAST_A_LIMIT[name]
    with pytest.raises(Unreadable, match=reason):
        examine(Evidence(capture(make())))


@pytest.mark.parametrize(
    "markup",
    [
        "<div>" * (MAX_DEPTH - 10),
        "<table>" + "<tr><td><font size=2>cell" * 6000 + "</table>",
        "<ul>" + "<li><span>item" * 6000 + "</ul>",
        "<p><span>text</p>" * 6000,
        "<p><font size=2>text" * 1500,
        "<svg>" + "<g/><text/>" * 6000 + "</svg>",
        "<script>" + "if(a<b)c();" * 9000 + "</script>",
    ],
    ids=lambda markup: markup[:25],
)
def test_sloppy_markup_within_the_limits_is_read(markup):
    assert [finding.new for finding in alerts(diff(f"{markup}<p>old", f"{markup}<p>new"))] == ["new"]
