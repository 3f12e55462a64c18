import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

ROWS = [["name", "price", "note"], ["kettle", "24,90", 'the "big" one; red'], ["lamp", "18", "two\nlines"]]
SHOWN = ["name | price | note", 'kettle | 24,90 | the "big" one; red', "lamp | 18 | two lines"]


def written(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("content_type", [None, "text/csv"])
def test_a_row_is_the_same_however_it_is_written(texts, separator, quoting, content_type):
    assert texts(written(ROWS, delimiter=separator, quoting=quoting), content_type) == SHOWN


def test_what_spreadsheets_add_is_not_content(texts):
    padded = [[*row, "", ""] for row in [*ROWS, ["", "", ""]]]
    assert texts("sep=;\n" + written(padded, delimiter=";")) == SHOWN


def test_a_title_above_the_header_is_a_row_of_its_own(texts):
    assert texts("Prices, 2027\n\n" + written(ROWS, delimiter=";")) == ["Prices, 2027", *SHOWN]


def test_decimal_commas_are_not_taken_for_the_separator(texts):
    assert texts("1,5;2,5\n3,5;4,5\n", "text/csv") == ["1,5 | 2,5", "3,5 | 4,5"]


def test_an_empty_cell_keeps_its_place(texts):
    assert texts("a,,1\na,1,\n", "text/csv") == ["a | | 1", "a | 1"]


def test_a_cell_too_long_for_the_parser_is_still_compared(read):
    assert read('a,"' + "b" * 200_000, "text/csv").kind == "text"


@pytest.mark.parametrize(
    "body", ["a = 1;\nb = 2;\nc = 3;\n", "\tone\n\ttwo\n\tthree\n", "Yes, we are.\nNo, not yet.\n"]
)
def test_prose_and_code_are_not_tables(read, body):
    assert read(body, "text/plain").kind == "text"


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.text('a1,;"', min_size=1), min_size=3, max_size=3), max_size=5), st.sampled_from(",;\t|"))
def test_any_table_under_a_header_is_read_back(texts, rows, separator):
    rows = [["x", "y", "z"], *rows]
    assert texts(written(rows, delimiter=separator), "text/csv") == [" | ".join(row) for row in rows]
