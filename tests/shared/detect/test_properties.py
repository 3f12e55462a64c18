from datetime import timedelta
from html import escape

from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from sitewarden import urls
from sitewarden.detect import MAX_FINDING_TEXT, word_diff
from sitewarden.detect.alignment import align
from sitewarden.detect.document import Block
from sitewarden.detect.markup.survey import Survey
from sitewarden.detect.markup.targets import Targets
from sitewarden.detect.noise.mentions import find_mentions
from sitewarden.detect.security.javascript import read_script
from tests.shared.detect.watching import URL, Watcher, alerts, diff, page

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

WORDS = ["rope", "Paint", "café", "море", "港", "ทะเล", "12", "4.50", "£7", "2031", "&", "<b>", "mast", "keel", "May"]
SHAPES = [
    "<p>{}</p>",
    "<h2>{}</h2>",
    "<ul><li>{}</li></ul>",
    "<table><tr><td>{}</td></tr></table>",
    "<footer>{}</footer>",
]
INLINE = ["{}", "<span class=x{n}>{}</span>", "<b id=r{n}>{}</b>", "{}<!-- {n} -->", "\n\t{}&#8203;", "<x-y>{}</x-y>"]
MARKUP = [
    *("<a href=", "<p>", "</p>", "<div class=ad>", "<div hidden>", "</div>", "<table>", "<tr>", "<td>", "<pre>", "\n"),
    *("<script>", "</script>", "<form action=", "<img src=", "<base href=", "<input type=password>", "<li>", "<ul>"),
    *("<span class=clock>", "<span hidden>", "</span>", "</a>", "<br>", "<s>", "<svg>", "<select><option>", "<title>"),
    *("<iframe src=", "<a href=/x>", "<i data-cfemail=", "<button>", "<b onclick=", "<textarea>", "<frameset>"),
    *(
        ">",
        " ",
        "'",
        '"',
        "//",
        "http://[",
        "e.test",
        "?a=1",
        "\0",
        "&#xD800;",
        "word",
        "3 days ago",
        "12:07",
        "9 views",
    ),
]
TIMES = [
    *[
        "0",
        "1",
        "2",
        "12",
        "24",
        "29",
        "31",
        "99",
        "2027",
        "0000",
        "9999",
        "٣",
        "²",
        ".",
        ":",
        "/",
        "-",
        ",",
        "T",
        "Z",
        "+",
        "h",
        "m",
        "年",
        "月",
        "日",
        "時",
        "分",
        "前",
    ],
    " ",
    " Feb ",
    " ago",
    " days ",
]
CODE = [*"{}[](),:;'\"`/\\*$=\n ", "eval", "a", "1", "${", "//", "/*", "https://e.test"]

paragraphs = st.lists(
    st.tuples(st.sampled_from(SHAPES), st.lists(st.sampled_from(WORDS), min_size=1, max_size=8)), min_size=1, max_size=8
)


def soup(pieces, size=30):
    return st.lists(st.sampled_from(pieces), max_size=size).map("".join)


def render(blocks, dress=lambda word: word):
    return page("".join(shape.format(" ".join(dress(escape(word)) for word in words)) for shape, words in blocks))


@seeded
@given(paragraphs, st.data())
def test_any_edited_word_is_exactly_one_alert_that_shows_it(blocks, data):
    old = render(blocks)
    _, words = data.draw(st.sampled_from(blocks))
    at = data.draw(st.integers(0, len(words) - 1))
    words[at : at + data.draw(st.integers(0, 1))] = [word := data.draw(st.sampled_from(["anchor", "77", "錨"]))]
    [found] = alerts(diff(old, render(blocks)))
    assert word in found.new
    assert found.old != found.new


@seeded
@given(paragraphs, paragraphs)
def test_pages_with_other_words_always_alert(one, other):
    letters = [sorted("".join(word for _, words in blocks for word in words)) for blocks in (one, other)]
    assert letters[0] == letters[1] or alerts(diff(render(one), render(other)))


@seeded
@given(paragraphs, st.randoms(use_true_random=False))
def test_no_rewrite_of_the_markup_alerts(blocks, draw):
    def dress(word):
        return draw.choice(INLINE).format(word, n=draw.randrange(10**6))

    rewrapped = [
        (draw.choice(["{}", "<div>{}</div>", "<section><div>\r\n{}</div></section>"]).format(s), w) for s, w in blocks
    ]
    assert alerts(diff(render(blocks), render(rewrapped, dress))) == []


@seeded
@given(st.text(), st.text())
def test_a_word_diff_gives_both_texts_back(old, new):
    pieces = word_diff(old, new)
    assert ["".join(text for kind, text in pieces if kind != other) for other in ("added", "removed")] == [old, new]


@seeded
@given(
    *[st.lists(st.sampled_from(["a", "b", "c 1", "c 2", "a long line of text, one", "a long line of text, two"]))] * 2
)
def test_an_alignment_accounts_for_every_block_once(old, new):
    edits, _, rewrapped = align([Block(text) for text in old], [Block(text) for text in new])
    gone = [e.old for e in edits if e.old is not None] + [at for gap in rewrapped for at in gap.old]
    come = [e.new for e in edits if e.new is not None] + [at for gap in rewrapped for at in gap.new]
    assert (len(set(gone)), len(set(come))) == (len(gone), len(come))
    assert [t for at, t in enumerate(old) if at not in gone] == [t for at, t in enumerate(new) if at not in come]


@seeded
@given(st.lists(soup(MARKUP), min_size=2, max_size=5))
def test_any_markup_gives_findings_that_can_be_stored_and_show_a_difference(pages):
    watcher = Watcher()
    for first, second in zip(pages, reversed(pages), strict=True):
        watcher.check(page(first), page(second))
        for finding in watcher.verdict.findings:
            text = (finding.old or "") + (finding.new or "")
            assert b"\0" not in text.encode()
            assert len(text) <= 2 * MAX_FINDING_TEXT
            assert finding.severity == "info" or finding.old != finding.new


@seeded
@given(soup(TIMES, 14), soup(TIMES, 14))
def test_any_figures_give_ordered_mentions_and_a_finding(one, other):
    edges = [edge for mention in find_mentions(one) for edge in (mention.start, mention.end)]
    assert edges == sorted(edges)
    assert one == other or diff(f"<p>x {one}", f"<p>x {other}", timedelta(days=40))


@seeded
@given(soup(CODE))
def test_a_call_put_before_any_script_changes_its_shape(code):
    assert read_script(f"steal(document);{code}").shape != read_script(code).shape


@seeded
@given(
    soup(
        [
            "/",
            ".",
            "..",
            "a",
            "B_-~",
            "%2e",
            "?",
            "#",
            " ",
            "\\",
            "é",
            "https://shop.example",
            "http://",
            "xn--",
            "1",
            "-",
            ":",
            "@",
        ],
        8,
    )
)
def test_the_quick_way_to_resolve_a_link_agrees_with_the_url_standard(reference):
    assert Targets(Survey(LexborHTMLParser("")), URL).resolve(reference) == urls.resolve(URL, reference)
