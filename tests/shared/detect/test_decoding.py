import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitewarden.detect.decoding import decode

RUSSIAN = "Библиотека открыта по будням с девяти утра до шести вечера."
JAPANESE = "図書館は平日の午前九時から午後六時まで開いています。"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_outranks_the_header_and_is_dropped(encoding):
    assert decode(f"\ufeff{RUSSIAN}".encode(encoding), "text/html; charset=windows-1252") == RUSSIAN


def test_the_header_outranks_the_document():
    page = f'<meta charset="utf-8">{RUSSIAN}'
    assert decode(page.encode("koi8-r"), 'text/html; Charset="KOI8-R"') == page


@pytest.mark.parametrize(
    "declaration",
    [
        "<meta charset=iso-8859-15>",
        '<meta http-equiv="Content-Type" content="text/html; charset=iso-8859-15">',
        '<?xml version="1.0" encoding="ISO-8859-15"?>',
        '<!-- <meta charset="koi8-r"> --><meta charset="iso-8859-15">',
    ],
)
@pytest.mark.parametrize("content_type", [None, "text/html", "text/html; charset=no-such-thing"])
def test_the_document_decides_when_the_header_does_not(declaration, content_type):
    assert decode(f"{declaration}5 €".encode("iso-8859-15"), content_type) == f"{declaration}5 €"


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("iso-8859-1", "cp1252", "“5 €”"),
        ("us-ascii", "cp1252", "café"),
        ("shift_jis", "cp932", "①番"),
        ("gb2312", "gb18030", "镕𠀀"),
        ("euc-kr", "cp949", "똠방"),
    ],
)
def test_a_legacy_label_means_what_browsers_take_it_to_mean(label, encoding, text):
    assert decode(text.encode(encoding), f"text/plain; charset={label}") == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(RUSSIAN, "utf-8"), (RUSSIAN, "cp1251"), (JAPANESE, "cp932"), (JAPANESE, "euc-jp"), ("Fermé à Noël", "cp1252")],
)
def test_an_undeclared_encoding_is_detected(text, encoding):
    assert decode(text.encode(encoding), None) == text


def test_line_endings_and_normal_forms_become_one():
    assert decode(unicodedata.normalize("NFD", "é\r\n한\rz").encode(), None) == "é\n한\nz"


@settings(derandomize=True, deadline=None, database=None)
@given(st.binary(), st.sampled_from(["", "utf-8", "utf-16", "utf-7", "base64", "iso-2022-jp", "\0", "\udcff", '"']))
def test_any_bytes_give_text_that_can_be_stored(body, label):
    text = decode(body, f"text/html; charset={label}")
    assert text.encode().decode() == text
    assert "\r" not in text


def test_an_endless_run_of_marks_is_cut_up_and_other_symbols_are_left_alone():
    runs = decode(("x" + "\u0315\u0316" * 3000 + "─" * 80).encode(), None).split("\u034f")
    assert len(runs) == 200
    assert runs[-1] == "\u0316" * 15 + "\u0315" * 15 + "─" * 80
