"""Which text does a saved file hold?"""

import re
import unicodedata

from w3lib.encoding import html_encoding, read_bom

from sitewarden.configuration.limits import MAX_TEXT_BYTES
from sitewarden.errors import InvalidInput

SAVE_AS_CSV = "save the sheet as CSV (File, Save As, CSV UTF-8) and import that, or paste its cells"

_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_SAMPLE = 4096
CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f]")
# What comes along with text that was copied from a chat or a terminal.
_WRAPPING = re.compile(r"^```\w*[ \t]*$|\x1b\[[0-9;]{0,20}[mK]", re.MULTILINE)


def decode(content: bytes) -> tuple[str, list[str]]:
    """With one line ending, and a warning if the encoding had to be guessed."""
    if content.startswith(_OLD_WORKBOOK):
        raise InvalidInput(f"this is an Excel workbook; {SAVE_AS_CSV}")
    if len(content) > MAX_TEXT_BYTES:
        raise InvalidInput(f"the file is over the limit of {MAX_TEXT_BYTES:,} bytes; split it")
    marked, _ = read_bom(content)
    encoding = marked or ("utf-8" if _is_utf8(content) else html_encoding(None, content))
    # Files that were joined have a byte-order mark in the middle, and DOS ended a file with Ctrl-Z.
    text = content.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    text = _WRAPPING.sub("", text.replace("\n\ufeff", "\n").lstrip("\ufeff"))
    if len(CONTROLS.findall(text, 0, _SAMPLE)) > 1 + min(len(text), _SAMPLE) // 50:
        raise InvalidInput("this is not a text file or a zip; save it as UTF-8 text")
    if marked or encoding == "utf-8":
        return text, []
    return text, [f"the file is not UTF-8 and was read as {encoding}; if names look wrong, save it as UTF-8"]


def _is_utf8(content: bytes) -> bool:
    """Asked first, or a cell that quotes a page's <meta charset> would decide."""
    return content.decode(errors="ignore").encode() == content


def plain(word: str) -> str:
    """A keyword or a number, whatever its case, spacing and width."""
    return " ".join(unicodedata.normalize("NFKC", word[:200]).casefold().split())
