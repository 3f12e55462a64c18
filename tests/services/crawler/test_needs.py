import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitewarden.detect import Capture
from sitewarden_crawler.needs import MAX_NEEDS, needs_of_asset, needs_of_page

HERE = "https://harbour.example/a/"


def names(find, text, content_type):
    capture = Capture(f"{HERE}file", text.encode(errors="surrogatepass"), (("content-type", content_type),))
    return [url.removeprefix(HERE) for url in find(capture)]


@pytest.mark.parametrize(
    ("markup", "wanted"),
    [
        ("<link rel='Alternate StyleSheet' href=s.css><link rel='shortcut icon' href=i.ico>", ["s.css", "i.ico"]),
        ("<link rel=preload as=font href=f><link rel=preload as=video href=v><link rel=next href=n>", ["f"]),
        ("<script src='j?a=1&amp;b=2'></script><script>x = '<img src=no>'</script>", ["j?a=1&b=2"]),
        (
            "<img src=' a.png#x ' srcset='b.png 2x,c,d.png 3x, e.png, f.png '>",
            ["a.png", "b.png", "c,d.png", "e.png", "f.png"],
        ),
        ("<img src='data:image/gif;base64,AA' data-src=lazy srcset='data:image/gif;base64,AA 1x'>", ["lazy"]),
        ("<picture><source srcset=w></picture><video poster=p src=v><source src=v2></video>", ["w", "p"]),
        ("<noscript><img src=n></noscript><!-- <img src=c> --><img src=''><img src>", ["n"]),
        ("<svg><use xlink:href='s.svg#a'/><use href=#own /><image href=i /></svg>", ["s.svg", "i"]),
        ("<input type=IMAGE src=go><input src=no><object data=o></object>", ["go", "o"]),
        ("<style>@import 'i';</style><p style='background:URL(&quot;b&quot;)'>", ["i", "b"]),
        ("<img src=a><base href='//cdn.example/x/'><img src=a>", ["https://cdn.example/x/a"]),
        ("<a href=page></a><iframe src=frame></iframe><img src=javascript:x><img src=file:///x>", []),
    ],
)
def test_a_page_needs(markup, wanted):
    assert names(needs_of_page, f"<!doctype html>{markup}", "text/html") == wanted


@pytest.mark.parametrize(
    ("css", "wanted"),
    [
        ("""@import "a"; @import url( 'b' ) print; @IMPORT'c';""", ["a", "b", "c"]),
        ("@font-face{src:url(f.woff2) format('woff2'),url(../g.ttf#x)}", ["f.woff2", "https://harbour.example/g.ttf"]),
        ("/* url(no) */ a{content:'url(no)'; b:url(yes)} /* url(no)", ["yes"]),
        (r"a{b:url(x\(1\).png); c:url('\61 b.png'); d:url(\110000)}", ["x(1).png", "ab.png", "%EF%BF%BD"]),
        ("a{b:-webkit-image-set('a' 1x type('image/png'), url(b) 2x, 'c' 3x); content:'no'}", ["a", "b", "c"]),
        ("""a{b:url("data:image/svg+xml,<svg a='url(no)'/>"); c:url(#f); d:url()}""", []),
        ("@namespace url(http://www.w3.org/1999/xhtml); a{b:myurl(no)}", []),
    ],
)
def test_a_stylesheet_needs(css, wanted):
    assert names(needs_of_asset, css, "text/css; charset=utf-8") == wanted


def test_other_formats_need_nothing():
    assert names(needs_of_asset, "a = url(x)", "text/javascript") == []
    assert names(needs_of_page, '{"a": "<img src=x>"}', "application/json") == []


def test_the_search_stops_past_the_limit():
    assert len(names(needs_of_asset, "".join(f"url({n})" for n in range(5000)), "text/css")) == MAX_NEEDS + 1


@given(st.lists(st.sampled_from(["url(", ")", "'", '"', "\\", "d800", "0", "/*", "@import", "image-set(", "\n", "/"])))
def test_any_stylesheet_gives_only_urls_that_can_be_stored(pieces):
    for url in names(needs_of_asset, "".join(pieces), "text/css"):
        assert url.isascii()
