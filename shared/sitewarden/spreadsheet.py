"""How is a table written, so that a spreadsheet shows each cell as the text that it is?"""

import csv
import io
import re
from collections.abc import Iterable

# Spreadsheets skip leading space, and some East Asian ones take the full-width signs too.
_FORMULA = re.compile(r"[\s\x00-\x1f\ufeff]*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
# Opened where cells are parted by another sign, a cell would be cut there and the rest read as a new one.
_AFTER_A_CUT = re.compile(r"""([;\t\r\n])(?=[ "]*[=+\-@])""")


def _cell(value: object) -> str:
    text = "" if value is None else _AFTER_A_CUT.sub(r"\1'", str(value))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def csv_line(cells: Iterable[object]) -> str:
    """With its line end. What could start a formula gets an apostrophe in front."""
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, cells))
    return line.getvalue()
