from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitewarden.detect.amounts import amounts


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("$1,299.50", ["1299.5"]),
        ("1.299,50 €", ["1299.5"]),
        ("1\u202f299,50 €", ["1299.5"]),
        ("CHF 1’299.50", ["1299.5"]),
        ("₹1,23,456", ["123456"]),
        ("1.234.567", ["1234567"]),
        ("1,299 or 1.299", ["1299", "1299"]),
        ("0,125 and 1234.567 and 1 234,567", ["0.125", "1234.567", "1234.567"]),
        ("١٬٢٩٩٫٥ و ٣٫١٤٢", ["1299.5", "3.142"]),
        ("１，２９９円", ["1299"]),
        ("1万2000円", ["12000"]),
        ("1.2k stars, 3M views, 5km, 8MB", ["1200", "3000000", "5", "8"]),
        ("−3,5 °C, -$4", ["-3.5", "-4"]),
        ("10-12, A-4", ["10", "12", "4"]),
        ("49,- kr", ["49"]),
        ("$.99", ["0.99"]),
        ("on 1.2.2027, version 4.2.1: 7.", ["7"]),
        ("2027 1500", ["2027", "1500"]),
    ],
)
def test_numbers_are_read_as_people_write_them(text, values):
    assert [amount.value for amount in amounts(text)] == [Decimal(value) for value in values]


def test_three_decimals_are_read_where_a_small_number_is_expected():
    assert [amount.value for amount in amounts("1,859 €", small=True)] == [Decimal("1.859")]


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**12), st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,"]))
def test_any_sum_of_money_is_read_back(cents, marks):
    value = Decimal(cents) / 100
    written = f"{value:,.2f}".translate(str.maketrans(",.", marks))
    assert [amount.value for amount in amounts(f"Total: {written}.")] == [value]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.text("0123456789.,' -k万٣٫²$a"))
def test_any_text_gives_numbers_that_do_not_overlap(text):
    edges = [edge for amount in amounts(text) for edge in (amount.start, amount.end)]
    assert edges == sorted(edges)
