"""Does the accelerator give the documents that Python gives, and stand down where it cannot?"""

import gc
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from sitewarden.detect import Capture, Rules, Unreadable, likeness, native
from sitewarden.detect.decoding import as_utf8, decode
from sitewarden.detect.markup import nesting, read_html, walk

PAGES = sorted((Path(__file__).parents[2] / "pages").glob("*/*.html"))
COMMON_TAGS = ["a", "a", "a", "b", "br", "div", "li", "p", "pre", "span", "table", "td", "td", "tr"]
TAGS = sorted({*walk._KINDS, "svg", "math", "x-clock", "frameset", "DIV", "é"})
ATTRIBUTES = [
    *(f'href="{value}"' for value in ("", "#", "#top", "#/route", "#!x", "a.html#b-1", " ../c #d", "/e?sid=1#f/g")),
    *(f'href="{value}"' for value in ("mailto:a@b#c", "JavaScript:go()#x", "/cdn-cgi/l/email-protection#0161", "//[")),
    *(f'class="{value}"' for value in ("", "plain", "ad", "hidden", "btn disabled", "fa fa-eye", "sidebar", "é")),
    *("href", "class", "id", "id=plain", "id=clock", "hidden", "role=main", "role=timer", "style=display:none"),
    *("onclick=a()", "onload=b()", "data-cfemail=0161", "aria-disabled=true", "itemprop=price", "title=x", "src=s.js"),
    *("xlink:href=x", "rel=canonical", "http-equiv=Refresh content=0;url=/next", "type=password", "alt=Pier"),
    *("role=note", "role=dialog", "role", "style=color:red", "style", "data-ad"),
]
TEXTS = [" ", "\n", "rope", " two  words ", "a\nb", "|", "x |", "\xa0", "\u200b", "\x0c", "\x1c", "\x85", "\u2028"]
TEXTS += [
    "e",
    "\u0301",
    "é",
    "港",
    "😀",
    "\x00",
    "\x7f",
    "&#13;",
    "<!-- c -->",
    "<",
    "<style>.plain{display:none}</style>",
]
RULES = [Rules(), Rules(), Rules(ignore=(".ad", "b")), Rules(only=("td", "pre", "a", "script"))]


def markup_of(draw):
    pieces, opened = [], []
    for _ in range(draw.randrange(80)):
        if (choice := draw.random()) < 0.4:
            opened.append(draw.choice(draw.choice([COMMON_TAGS, COMMON_TAGS, COMMON_TAGS, TAGS])))
            attributes = draw.sample(ATTRIBUTES, draw.choice([0, 0, 0, 1, 2]))
            attributes += draw.sample(ATTRIBUTES[:12], opened[-1] == "a")
            pieces.append(f"<{' '.join([opened[-1], *attributes])}{draw.choice(['>'] * 9 + ['/>'])}")
        elif choice < 0.65 and opened:
            pieces.append(f"</{opened.pop(draw.choice([-1, -1, -1, 0]))}>")
        else:
            pieces.append(draw.choice(TEXTS))
    return "".join(pieces)


def outcome(body, rules):
    """The document, and which blocks share which elements: equality alone does not show that."""
    try:
        document = read_html(Capture("https://shop.example/a/b", body, (("content-type", "text/html"),)), rules)
    except Unreadable as error:
        return str(error)
    numbers, lineages = {}, []
    for block in document.blocks:
        element = block.element
        while element:
            lineages.append((numbers.setdefault(id(element), len(numbers)), *element[1:]))
            element = element[0]
    hashes = document.digest(), likeness.signature_of(document, "https://shop.example/a/b")
    return replace(document, blocks=tuple(block._replace(element=None) for block in document.blocks)), lineages, hashes


def assert_same(body, rules):
    with mock.patch.object(native, "ENABLED", False):
        expected = outcome(body, rules)
    assert outcome(body, rules) == expected


def test_the_accelerator_is_built_and_fits_this_selectolax():
    assert native.ENABLED, "install a C compiler and Python's headers, then run `touch pyproject.toml; make setup`"


def test_captured_pages_give_the_same_documents():
    assert len(PAGES) > 50
    for page in PAGES[::3]:
        assert_same(page.read_bytes(), Rules())


@settings(max_examples=1500, derandomize=True, deadline=None, database=None)
@given(st.randoms(use_true_random=True), st.sampled_from(RULES))
def test_any_markup_gives_the_same_document(draw, rules):
    assert_same(markup_of(draw).encode(), rules)


@pytest.mark.parametrize("characters", [range(0x400), range(0x1FF0, 0x2200), range(0x2FF0, 0x3100)])
def test_each_character_is_tidied_alike(characters):
    assert_same(
        "".join(f"<p>e&#{code};e</p><pre>&#{code};a &#{code}; b</pre>" for code in characters).encode(), Rules()
    )


def test_a_body_is_passed_on_undecoded_only_if_decoding_would_change_nothing():
    draw = random.Random(0)
    pieces = [b"e", b"<", b"12345678", b"\r", b"\xc3", b"\xa9", b"\xff\xfe", b"\xed\xa0\x80", b"<meta charset=gbk>"]
    pieces += [text.encode() for text in "é\u0301\u0338\ufeff\ufffd\u1100\u1161\u212b😀"]
    for _ in range(10_000):
        body = b"".join(draw.choices(pieces, k=draw.randrange(7)))
        kind = draw.choice([None, "text/html; charset=utf-8", "text/html; charset=latin1"])
        assert as_utf8(body, kind) == decode(body, kind).encode(), body


@pytest.mark.parametrize("tag", ["span", "div", "nav"])
@pytest.mark.parametrize("depth", range(nesting.MAX_DEPTH - 3, nesting.MAX_DEPTH + 1))
def test_the_greatest_depth_is_the_same(tag, depth):
    assert_same(f"{f'<{tag}>' * depth}deep".encode(), Rules())


def test_the_bound_on_nesting_is_never_under_the_estimate():
    draw, bounded = random.Random(0), 0
    pieces = ["<", "</", ">", "/>", " ", "<!--", "-->", "<svg>", "</svg>", "<script>", "</script>", "<g/>", "<svg/>"]
    pieces += ["<b>", "</B>", "<p>", "</p>", "<div>", "</div>", "<td>", "<br>", "<i ", "<script-x>", "ſ", "\x1c", "i"]
    for _ in range(20_000):
        html = "".join(draw.choices(pieces, k=draw.randrange(16)))
        if bounds := native.accelerator.measure_nesting(html.encode(), nesting._nature, 100):
            names = nesting._TAG.findall(nesting._NOT_NESTED.sub(nesting._without_leaves, html).lower())
            deepest = nesting._follow(names, opened := ["#document"]) - 1
            estimate = len(names), deepest, sum(name in nesting._REOPENED for name in opened)
            assert all(bound >= value for bound, value in zip(bounds, estimate, strict=True)), html
            bounded += 1
    assert bounded > 10_000


def test_nothing_is_left_behind_even_by_a_refusal():
    draw = random.Random(0)
    bodies = [markup_of(draw).encode() for _ in range(100)] + [b"<p><a href=/x>link" + b"<span>" * 1999]

    def blocks_in_use():
        for body in bodies:
            outcome(body, Rules())
        gc.collect()
        return sys.getallocatedblocks()

    counts = [blocks_in_use() for _ in range(8)]
    assert counts[-1] - counts[2] < 100


def test_a_tree_that_lies_otherwise_in_memory_is_refused():
    parent = LexborHTMLParser("<p>words<br>").css_first("p")
    text, last, library = parent.first_child, parent.last_child, sys.modules["selectolax.lexbor"].__file__.encode()
    assert native.accelerator.bind(library, parent, text, last, "words")
    assert not native.accelerator.bind(library, parent, text, last, "other words")
    assert not native.accelerator.bind(library, parent, last, text, "words")
    assert not native.accelerator.bind(library, mock.Mock(mem_id=1), text, last, "words")
    assert not native.accelerator.bind(b"/no/such/library.so", parent, text, last, "words")


def test_another_major_version_of_selectolax_is_read_in_python():
    code = (
        "import selectolax; selectolax.__version__ = '2.0.0'\n"
        "from sitewarden.detect import Capture, Rules, native; from sitewarden.detect.markup import read_html\n"
        "print(native.ENABLED, read_html(Capture('', b'<p>Pier'), Rules()).blocks[0].text)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False Pier\n"
