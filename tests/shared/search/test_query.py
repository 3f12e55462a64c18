from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitewarden.errors import InvalidInput
from sitewarden.search.query import parse_query, sites_of
from sitewarden.search.words import indexed


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("  Hello,\tWORLD! ", "hello world"),
        ("<p class='x'>hello</p><script>alert(1)</script><!-- no -->&amp; caf&eacute;", "hello cafe"),
        ("a < b > c", "a b c"),
        ("title:x AND (y OR -z*)^2", "title x and y or z 2"),
        ('“last  ferry” "" "unclosed', '"last ferry" unclosed'),
        ("Straße İstanbul Łódź ＡＢＣ ﬁn soft\xadhyphen Python™", "strasse istanbul lodz abc fin softhyphen python"),
        ("東京タワー2020 ｶﾞｲﾄﾞ", "東京タワー 2020 ガイド"),
        ("__init__ _", "__init__"),
        ("a\0b \ud800", "a b"),
        ("SITE:https://WWW.Example.com:443/Docs/?q=1 x", "x site:example.com/Docs"),
        ("site:*.bücher.example", "site:xn--bcher-kva.example"),
        ("site: website:x", "site website x"),
    ],
)
def test_a_query_is_stripped_cut_up_and_normalised(typed, meant):
    assert str(parse_query(typed)) == meant


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("x" * 1001, "limit is 1,000"),
        ("a " * 33, "limit is 32"),
        ("天" * 201, "limit is 200"),
        ("site:[", "takes a host"),
    ],
)
def test_a_refusal_names_its_cause(typed, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_query(typed)


@given(st.text(st.characters(exclude_characters="<&"), max_size=20))
def test_any_text_finds_a_page_that_holds_it(text):
    held = indexed(normalize("NFC", text)).split()
    assert all(word in held for term in parse_query(text).terms for word in term.words)


def test_a_url_is_on_its_host_the_domains_above_and_its_folders():
    assert sites_of("https://www.docs.example.com/a/b?c/d") == {
        *("docs.example.com", "example.com", "com", "docs.example.com/a", "docs.example.com/a/b")
    }
