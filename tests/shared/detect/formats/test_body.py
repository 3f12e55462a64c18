import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitewarden.detect.document import tidy
from sitewarden.detect.formats.limits import MAX_DEPTH, MAX_ITEMS, MAX_TEXT_BYTES
from sitewarden.detect.model import Unreadable

RSS = "<rss><channel><title>News</title><item><title>One &amp; <![CDATA[<b>two</b>]]></title></item></channel></rss>"
SAMPLES = {
    "json": '{"a": [1.5, {"id": "x", "b": null}], "c": "<p>é</p>"}',
    "feed": RSS,
    "xml": '<?xml version="1.0"?><stock><item id="1">4</item><item id="2">a <b>c</b></item></stock>',
    "csv": 'name;price\n"kettle";24,90\nlamp;18\n',
    "text": "Closed today, sorry.\nOpen tomorrow, at nine.\n",
}


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("content_type", [None, "text/plain", "application/octet-stream"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_format_is_known_by_its_content(read, kind, content_type, encoding):
    document = read(SAMPLES[kind].replace("\n", "\r\n").encode(encoding), content_type)
    assert (document.kind, document.digest()) == (kind, read(SAMPLES[kind]).digest())


@pytest.mark.parametrize("kind", ["json", "feed", "xml"])
def test_data_that_is_served_as_html_is_still_data(read, kind):
    assert read(SAMPLES[kind], "text/html").kind == kind


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("", "application/json"),
        (" \n", None),
        ("<!-- a -->\n<!DOCTYPE html><title>Bad gateway</title>", "application/json"),
        ("<html><body>Log in</body></html>", "application/pdf"),
        ('<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"/>', "application/xml"),
        ('<?xml version="1.0"?><!--' + "licence " * 1000 + "--><html><p>Hello</p></html>", "text/html"),
        ("<p>Hello</p>", None),
        ("Hello <b>there</b>", None),
        ("Warning: no cache\n<html><body><p>Hello</p></body></html>", None),
        ("Only words", "text/html"),
        ("[1] A note <b>here</b>", "text/html"),
        ('{"a": "<script src=//other.example/x.js></script>"}', "text/html"),
        ('{"a": "<img src=x onerror=run()>"}', "text/html"),
        ("GIF89a<script src=//other.example/x.js></script>", "text/html"),
        ("%PDF-1.4<script src=//other.example/x.js></script>", "text/html"),
        ("\x01" * 5000 + "<script src=//other.example/x.js></script>", "text/html"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_what_a_browser_shows_as_a_page_is_left_to_the_html_reader(read, body, content_type):
    assert read(body, content_type) is None


@pytest.mark.parametrize(
    ("body", "content_type"),
    [('{"a": 1,', "application/json"), ("<a><b></a>", "text/xml"), ('write("<p>");', "text/javascript")],
)
def test_text_that_is_not_well_formed_is_compared_by_line(read, texts, body, content_type):
    assert (read(body, content_type).kind, texts(body, content_type)) == ("text", [body])


@pytest.mark.parametrize("body", [b"\x89PNG\r\n\x1a\n", bytes(range(256))], ids=["signature", "control bytes"])
@pytest.mark.parametrize("content_type", [None, "text/html", "text/plain"])
def test_anything_else_is_compared_by_hash(read, body, content_type):
    (fact,) = read(body, content_type).facts
    assert (fact.kind, fact.value) == ("bytes", f"{len(body)} bytes, SHA-256 {hashlib.sha256(body).hexdigest()}")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: "a" * (MAX_TEXT_BYTES + 1), "bytes"),
        (lambda: "a\n" * (MAX_ITEMS + 1), "lines"),
        (lambda: "a,b\n" * (MAX_ITEMS + 1), "lines"),
        (lambda: ("a," * 1000 + "\n") * 5001, "cells"),
        (lambda: "[" + "1," * (MAX_ITEMS + 1) + "1]", "values"),
        (lambda: "[" + ("[" * 90 + "]" * 90 + ",") * 10_000 + "1]", "values"),
        (lambda: "<r>" + "<x/>" * MAX_ITEMS + "</r>", "elements"),
        (lambda: "[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1), "levels"),
        (lambda: "[" * 100_000, "levels"),
        (lambda: "<x>" * (MAX_DEPTH + 1), "levels"),
        (lambda: '{"' + "k" * 100_000 + '": [' + "1," * 1000 + "1]}", "characters"),
        (lambda: '<x xmlns="' + "u" * 1000 + '"/>', "namespace"),
    ],
)
def test_a_body_past_a_limit_is_refused(read, make, cause):
    with pytest.raises(Unreadable, match=cause):
        read(make())


def test_nesting_up_to_the_limit_is_read(texts):
    assert texts("[" * MAX_DEPTH + "7" + "]" * MAX_DEPTH)[0].endswith(": 7")
    assert texts("<x>" * MAX_DEPTH + "7" + "</x>" * MAX_DEPTH) == ["$" + ".x" * MAX_DEPTH + ": 7"]


SPLINTERS = [*'{}[]<>/"\\,;:&\n\t\0 ', "\\ud800", "1e999999999999999999999", "NaN", "&#0;", "&#x110000;", "<![CDATA["]
EDITS = st.lists(st.tuples(st.integers(0, 120), st.integers(0, 4), st.sampled_from(SPLINTERS) | st.text(max_size=2)))


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.sampled_from(list(SAMPLES.values())), EDITS, st.sampled_from([None, "text/csv", "application/json"]))
def test_a_damaged_file_still_gives_tidy_blocks_with_keys_of_their_own(read, text, edits, content_type):
    for at, length, splinter in edits:
        text = text[:at] + splinter + text[at + length :]
    blocks = document.blocks if (document := read(text, content_type)) else ()
    assert all(block.text and block.text == tidy(block.text) for block in blocks)
    keys = [block.key for block in blocks if block.key]
    assert len(keys) == len(set(keys))
