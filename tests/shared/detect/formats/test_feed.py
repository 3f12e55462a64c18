import pytest

from sitewarden.detect.formats import read_other
from sitewarden.detect.model import Capture, Rules


def rss(*items, built="Monday"):
    entries = "".join(f"<item>{item}</item>" for item in items)
    return f"<rss><channel><title>Notices</title><lastBuildDate>{built}</lastBuildDate>{entries}</channel></rss>"


def test_an_rss_entry_is_one_block_under_its_id(read):
    document = read(
        rss(
            "<description>&lt;p>Shut &lt;a href='/map'>today&lt;/a>.&lt;/p>&lt;p>Sorry&lt;/p></description>"
            "<guid>n1</guid><title>Bridge</title><link>/bridge?utm_source=rss</link>"
            '<enclosure url="/a.mp3"/><fee>3</fee>'
        )
    )
    title, entry = document.blocks
    assert (title.text, title.region) == ("Notices", "title")
    assert (entry.key, entry.text) == ("n1", "Bridge — Shut today. Sorry — 3")
    assert entry.links == tuple(f"https://site.example/{path}" for path in ("map", "a.mp3", "bridge"))
    assert document.links == ("https://site.example/bridge?utm_source=rss",)


def test_atom_entries_are_told_apart_by_the_fragment_of_their_id(read):
    document = read(
        '<feed xmlns="http://www.w3.org/2005/Atom">'
        "<entry><id>https://site.example/#1</id><title>The &lt;b> tag</title></entry>"
        '<entry><id>https://site.example/#2</id><content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">'
        "<p>O<b>n</b>e</p><p>two</p></div></content></entry></feed>"
    )
    assert [(block.key[-2:], block.text) for block in document.blocks] == [("#1", "The <b> tag"), ("#2", "One two")]


def test_rss_1_keeps_its_entries_beside_the_channel(texts):
    body = '<r:RDF xmlns:r="urn:r"><channel><title>Notices</title></channel><item><title>Bridge</title></item></r:RDF>'
    assert texts(body) == ["Notices", "Bridge"]


def test_build_dates_comment_counts_and_cdata_change_nothing(read):
    old = rss("<title><![CDATA[<b>A</b> &amp; B]]></title><comments>1</comments><updated>1</updated>")
    new = rss("<title>&lt;b>A&lt;/b> &amp;amp; B</title><comments>2</comments><updated>2</updated>", built="Friday")
    assert read(old) == read(new)


def test_entries_that_share_an_id_are_all_kept(read):
    blocks = read(rss("<guid>x</guid><title>A</title>", "<guid>x</guid><title>B</title>")).blocks[1:]
    assert [(block.key, block.text) for block in blocks] == [("", "A"), ("", "B")]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Fish & chips", "Fish & chips"),
        ("caf&eacute;&nbsp;open\x0b", "café open"),
        ("1 &lt; 2 and 3 > 2", "1 < 2 and 3 > 2"),
        ("Write to &lt;desk@site.example>", "Write to <desk@site.example>"),
    ],
)
def test_common_mistakes_do_not_stop_a_feed_from_being_read(texts, written, shown):
    assert texts(rss(f"<title>{written}</title>")) == ["Notices", shown]


def test_an_unclosed_tag_that_repeats_is_kept_as_text(texts):
    assert texts(rss(f"<title><![CDATA[{'<a x' * 100_000}]]></title>"))[1] == "<a x" * 100_000


def test_a_saved_feed_with_no_address_still_loses_its_tracking_parameters():
    body = rss("<title>A</title><link>https://site.example/a?utm_source=rss</link>").encode()
    assert read_other(Capture("", body), Rules()).blocks[1].links == ("https://site.example/a",)
