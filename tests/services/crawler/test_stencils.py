from secrets import token_hex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitewarden.detect import Capture, Rules
from sitewarden.detect.reading import read
from sitewarden_crawler import judge
from sitewarden_crawler.stencils import cut, fits
from tests.support.site import html


def page(text="Berth 4 is free", comment=None, token=None, payee="harbour-office"):
    token = token or token_hex(12)
    head = f'<meta content="{token}" name="csrf-token"><script nonce="{token_hex(8)}" src="/app.js"></script>'
    form = (
        f'<form action="/pay"><input type="hidden" name="_token" value="{token}">'
        f'<input type="hidden" name="business" value="{payee}"></form>'
    )
    return html(f"{text}</p>{form}<!--{comment or f' served by {token_hex(3)} '}--><p>Fares", head=head)


def document(markup):
    return read(Capture("https://harbour.example/", markup.encode()), Rules()).digest()


STENCIL = cut(page().encode(), page().encode())


def test_a_stencil_fits_any_further_move_of_the_same_tokens():
    assert len(STENCIL.holes) == 4
    assert fits(STENCIL, page(comment=" 2027-01-05 10:00, 0.53 s ", token="a/b+c=" * 9).encode())


@pytest.mark.parametrize(
    "edit",
    [
        {"text": "Berth 5 is free"},
        {"payee": "somebody-else1"},
        {"comment": " --><script src=//evil.example/s.js></script><!-- "},
        {"comment": " --!>Pay here "},
        {"token": 'abcdefgh" onfocus="steal()'},
    ],
)
def test_nothing_else_fits(edit):
    assert not fits(STENCIL, page(**edit).encode())
    assert cut(page().encode(), page(**edit).encode()) is None


@settings(max_examples=300, derandomize=True, deadline=None)
@given(*[st.text("abc019-><!\"' =/.\n&", max_size=24)] * 2)
def test_whatever_fits_has_the_same_document(comment, token):
    moved = page(comment=comment, token=f"abcdefgh{token}")
    assert not fits(STENCIL, moved.encode()) or document(moved) == document(page())


async def test_a_page_whose_tokens_move_is_read_until_that_is_known_and_again_when_it_changes(
    crawling, site, monkeypatch
):
    read_bodies, ask = [], judge.judge
    monkeypatch.setattr(judge, "judge", lambda evidence, look: read_bodies.append(evidence) or ask(evidence, look))

    async def check(**edit):
        site.pages["/"] = page(**edit)
        read_bodies.clear()
        return [change.type for change in (await crawling.check(site.url())).changes], bool(read_bodies)

    assert [await check() for _ in range(4)] == [([], True), (["markup_changed"], True), ([], False), ([], False)]
    assert await check(text="Berth 4 is taken") == (["text_changed"], True)
    assert await check() == (["text_changed"], True)


async def test_what_only_looks_like_a_comment_gets_no_hole(crawling, site):
    for state, alerts in (("free", 0), ("taken", 1), ("flooded", 1)):
        site.pages["/"] = html(f"<textarea><!-- Berth 4 is {state} --></textarea>")
        assert len((await crawling.check(site.url())).alerts) == alerts
