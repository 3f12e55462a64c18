import csv

import pytest

from sitewarden.spreadsheet import csv_line


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("=1+1", "'=1+1"),
        ("  @SUM(A1)", "'  @SUM(A1)"),
        ("-2+3", "'-2+3"),
        ("＝1", "'＝1"),
        ("\tx", "'\tx"),
        ("a;=1+1", "a;'=1+1"),
        ("a\n=1", "a\n'=1"),
        (-2.5, "-2.5"),
        ("-7", "-7"),
        ('say "a=b", twice', 'say "a=b", twice'),
        (None, ""),
    ],
)
def test_no_cell_can_be_a_formula_and_numbers_stay_numbers(value, shown):
    assert next(csv.reader([csv_line([value, "end"])])) == [shown, "end"]
