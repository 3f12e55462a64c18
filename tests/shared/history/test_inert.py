import re
from base64 import b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from sitewarden.detect import Capture, Rules
from sitewarden.detect.reading import read
from sitewarden.history import embedding, inert
from sitewarden.history.picking import selection
from tests.support.fetching_page import fetching_page

URL = "https://shop.example/a/"


def capture(body, content_type="text/html", url=URL, **fields):
    return Capture(url, body.encode() if isinstance(body, str) else body, (("content-type", content_type),), **fields)


def copy(*arguments, assets=(), was_rendered=False, **fields):
    return inert.inert_copy(capture(*arguments, **fields), {each.url: each for each in assets}, None, was_rendered).html


def assert_inert(html):
    tree = LexborHTMLParser(html)
    assert len(tree.css("meta, link, title")) == 5
    assert not tree.css("script, iframe, object, embed, base, image, video, template, body style, [srcset], [action]")
    for node in tree.css("*"):
        assert not [name for name in node.attributes if name.startswith("on")]
        assert all((node.attrs.get(name) or "#").startswith(("#", "data:")) for name in ("href", "src"))
        css = node.text() if node.tag == "style" else node.attrs.get("style") or ""
        assert not re.search(r"url\((?!data:|#)|image-set\(|@import", css, re.IGNORECASE)


PIECES = re.findall(r"<[^<>]*>|\w+\(|\\\w+ ?|@\w+|/\*|\*/|[\"'();]", fetching_page("http://x.invalid"))


@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_no_arrangement_of_fetching_markup_is_left_able_to_fetch(pieces):
    assert_inert(copy(f"<html>{''.join(pieces)}"))
    assert_inert(copy(f"<html><style>{''.join(piece for piece in pieces if piece[0] != '<')}"))


def test_stored_sheets_images_and_fonts_are_put_inside_the_copy():
    assets = [
        capture("@import 'base.css' screen; h1 { background: url(../logo.png) }", "text/css", f"{URL}css/site.css"),
        capture("p { color: red; background: url(gone.png) } /*</style><b>*/", "text/css", f"{URL}css/base.css"),
        capture(b"picture", "image/png", f"{URL}logo.png"),
    ]
    html = copy('<base href="/a/css/"><link rel=stylesheet href=site.css><img data-src=../logo.png>', assets=assets)
    picture = f"data:image/png;base64,{b64encode(b'picture').decode()}"
    assert "@media screen {  p { color: red; background: none } /**/ }" in re.sub(r"{ +p", "{  p", html)
    assert f"url({picture})" in html
    assert LexborHTMLParser(html).css_first("img").attrs["src"] == picture
    assert_inert(html)


def test_a_sheet_that_imports_itself_and_an_image_used_without_end_stay_within_the_limit(monkeypatch):
    monkeypatch.setattr(embedding, "MAX_EMBEDDED", 50_000)
    assets = [capture("@import 's';" * 200, "text/css", f"{URL}s"), capture(b"x" * 9000, "image/png", f"{URL}i")]
    assert len(copy("<link rel=stylesheet href=s>" + "<img src=i>" * 100, assets=assets)) < 60_000


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("<meta charset=koi8-r><p>Гавань".encode("koi8-r"), "text/html", "Гавань"),
        ("<p>港の料金".encode("shift_jis"), "text/html; charset=shift_jis", "港の料金"),
        ('{"note": "<b>dues</b>"}', "application/json", '{"note": "<b>dues</b>"}'),
        ("<svg onload='f()'/>", "image/svg+xml", "<svg onload='f()'/>"),
        ("<p>one <script>two</script><odd>three</odd><noscript> four</noscript>", "text/html", "one three four"),
    ],
)
def test_it_reads_as_the_detector_decodes_it_and_other_formats_are_their_text(body, content_type, text):
    assert LexborHTMLParser(copy(body, content_type)).body.text() == text


def test_what_cannot_be_shown_says_why(monkeypatch):
    assert (
        "It redirects to /b"
        in inert.inert_copy(Capture(URL, b"", (("location", "/b"),), status=302), {}, None, False).html
    )
    monkeypatch.setattr(inert, "MAX_MARKUP_BYTES", 5)
    assert "it has 9 bytes; the limit" in copy("<p>longer")


def test_a_rendered_page_does_not_ask_for_javascript():
    assert "Enable" not in copy("<p>Shop</p><noscript>Enable JavaScript</noscript>", was_rendered=True)


def test_each_element_of_the_copy_is_named_as_the_detector_parses_the_original():
    page = capture(
        "<noscript><p>first</p></noscript><script>f()</script><template><p>never</p></template>"
        "<table><p>strayed</p><tr><td data-sw=1>cell<td>other</table><b><p>mis</b>nested</p>"
        "<iframe></iframe><ul><li>one<li>two<li>three</ul><p>last"
    )
    shown = LexborHTMLParser(inert.inert_copy(page, {}, None, False).html).css("p, td, li")
    assert len(shown) == 9
    for node in shown:
        picked = selection(page, int(node.attrs["data-sw"]), [])
        assert picked.elements == [int(node.attrs["data-sw"])]
        assert [block.text for block in read(page, Rules(only=(picked.selector,))).blocks] == [node.text()]
