import random

import pytest

from sitewarden.detect import Capture, Evidence, examine
from sitewarden.detect.likeness import alike, bands, same_text


def outline(body, url="https://harbour.example/a"):
    return examine(Evidence(Capture(url, f"<!doctype html><title>Harbour</title>{body}".encode()))).outline


def sentences(seed, count=120):
    draw = random.Random(seed)
    return [" ".join(f"w{draw.randrange(5000)}" for _ in range(8)) + "." for _ in range(count)]


def article(lines, around=""):
    return outline(f"<nav>{around}</nav><main><p>{' '.join(lines)}</p></main>").signature


def test_light_edits_are_found_through_a_band_and_other_texts_are_not():
    found = mistaken = 0
    for seed in range(100):
        text = sentences(seed)
        original, edited = article(text), article(text[:50] + sentences(-seed - 1, 3) + text[53:])
        found += alike(original, edited) and not set(bands(original)).isdisjoint(bands(edited))
        mistaken += alike(original, article(text[:60] + sentences(-seed - 1, 60)))
        assert not same_text(original, edited)
    assert (found >= 95, mistaken) == (True, 0)


def test_navigation_neither_joins_nor_parts_pages():
    menu = " ".join(sentences(1, 2000))
    assert same_text(article(sentences(2), menu), article(sentences(2), "Another menu"))
    assert not alike(article(sentences(2), menu), article(sentences(3), menu))


def test_short_pages_are_alike_only_if_they_say_the_same_apart_from_their_address():
    def missing(path):
        return outline(f"<p>We have nothing at {path}, sorry</p>", f"https://harbour.example{path}").signature

    assert same_text(missing("/one"), missing("/two/three"))
    assert not alike(article(["Berth 1. Open. Deep."]), article(["Berth 2. Open. Deep."]))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "<div id=root></div><noscript>You need to enable JavaScript to run this app.</noscript><script src=/a.js>",
            1,
        ),
        ("<div id=app>Loading…</div><script>start()</script>", 1),
        ('<nav><a href="/a">A</a><a href="/b">B</a></nav><main></main><script src="/a.js"></script>', 1),
        ("<p>Open today</p>", 0),
        ('<p>Open today</p><a href="/a">A</a><a href="/b">B</a><script src="/a.js"></script>', 0),
        (f'<p>{"The ferry leaves at noon. " * 5}</p><script src="/a.js"></script>', 0),
    ],
)
def test_a_page_that_is_empty_without_its_scripts_is_known(body, expected):
    assert outline(body).shell == expected
