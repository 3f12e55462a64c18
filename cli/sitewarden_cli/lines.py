"""How is a list read from a file, as people save it?"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from w3lib.encoding import read_bom

from sitewarden.errors import InvalidInput

STANDARD_INPUT = Path("-")

_LINE_END = re.compile(r"\r\n?|\n")


def _read(path: Path, limit: int) -> bytes:
    """Errors leave out the file's name, which may be a mistyped secret."""
    try:
        with sys.stdin.buffer if path == STANDARD_INPUT else path.expanduser().open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InvalidInput(f"the file cannot be read: {error.strerror}") from None
    except ValueError:
        raise InvalidInput("another option has read standard input already") from None
    if len(content) > limit:
        raise InvalidInput(f"the file is over the limit of {limit:,} bytes")
    return content


def read_lines(path: Path, limit: int) -> Iterator[tuple[int, str]]:
    """Those that are neither blank nor a comment, with their numbers."""
    content = _read(path, limit)
    encoding, mark = read_bom(content)
    text = content.removeprefix(mark or b"").decode(encoding or "utf-8", errors="replace")
    for number, line in enumerate(_LINE_END.split(text), 1):
        # Files that were joined have a byte-order mark in the middle.
        line = line.lstrip("\ufeff").strip()
        if line and not line.startswith("#"):
            if "\ufffd" in line or "\0" in line:
                raise InvalidInput(f"line {number} is not UTF-8 text; save the file as UTF-8")
            yield number, line
