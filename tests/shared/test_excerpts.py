from hypothesis import given
from hypothesis import strategies as st

from sitewarden.excerpts import difference, sides

FILLER = "The quay is long. " * 200
texts = st.lists(st.sampled_from(["pier ", "港", "x" * 400, FILLER, "9.50 "]), max_size=8).map("".join)


def test_an_edit_deep_in_a_long_text_is_shown_with_whole_words_around_it():
    lead, removed, added, rest = difference(f"{FILLER}open {FILLER}", f"{FILLER}shut {FILLER}", 600)
    assert (removed, added) == (("removed", "open"), ("added", "shut"))
    assert (lead.text[0], rest.text[-1]) == ("…", "…")
    assert set(f"{lead.text} {rest.text}".split()) == {"…", *FILLER.split()}


def test_a_long_removal_does_not_crowd_out_what_took_its_place():
    assert difference("x" * 5000, "y", 600)[-1] == ("added", "y")


@given(texts, texts)
def test_an_excerpt_is_bounded_and_shows_an_edit_if_there_is_one(old, new):
    pieces = difference(old, new, 600)
    assert sum(len(piece.text) for piece in pieces) < 1300
    assert any(piece.kind != "same" for piece in pieces) == (old != new)


def test_unrelated_texts_are_not_chopped_up_by_the_few_words_that_they_share():
    old, new = "Berths go to whoever arrives earliest", "Fees are payable to harbour staff"
    assert difference(f"Note: {old}.", f"Note: {new}.") == [
        ("same", "Note: "),
        ("removed", old),
        ("added", new),
        ("same", "."),
    ]


def test_a_side_starts_a_few_whole_words_before_its_edit():
    assert sides(f"{FILLER}Pay 19.50 {FILLER}", f"{FILLER}Pay 19.95 {FILLER}", 30) == (
        "…Pay 19.50 The quay is long.…",
        "…Pay 19.95 The quay is long.…",
    )


@given(texts, texts, st.integers(12, 700))
def test_sides_keep_to_their_length_and_differ_if_the_texts_do(old, new, length):
    before, after = sides(f"{old}open", f"{old}shut{new}", length)
    assert max(len(before), len(after)) <= length
    assert before != after
