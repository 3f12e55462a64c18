"""Which characters do these bytes stand for?"""

import codecs
import re
import unicodedata

from w3lib.encoding import html_encoding, html_to_unicode

from sitewarden.detect import native

_MAX_MARKS = 30
_MAY_BE_MARKS = re.compile(rf"[^\w\s\x00-\u02ff]{{{_MAX_MARKS + 1},}}")


def decode(body: bytes, content_type: str | None) -> str:
    """Decode as a browser does, into one normal form and one line ending. It never fails: bad bytes become U+FFFD.

    The byte-order mark decides, else the header, else a `<meta>` or XML declaration, else the bytes themselves.
    """
    text = html_to_unicode(content_type, body)[1]
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return normal_form(text)


def as_utf8(body: bytes, content_type: str | None) -> bytes:
    """What `decode` gives, in UTF-8. Most pages are that already, which their bytes beyond ASCII show."""
    is_untouched = native.ENABLED and b"\r" not in body and not body.startswith(codecs.BOM_UTF8)
    if is_untouched and html_encoding(content_type, body) == "utf-8":
        runs = native.accelerator.beyond_ascii(body).decode(errors="replace")
        if "\ufffd" not in runs and unicodedata.is_normalized("NFC", runs):
            return body
    return decode(body, content_type).encode(errors="ignore")


def normal_form(text: str) -> str:
    """NFC, in linear time. Python sorts the marks on one letter quadratically, so an endless run is first cut up."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MAY_BE_MARKS.sub(_cut_up, text))


def _cut_up(run: re.Match[str]) -> str:
    """The Stream-Safe Text Format of Unicode: a grapheme joiner after every thirty marks."""
    pieces, marks = [], 0
    for character in run[0]:
        marks = marks + 1 if unicodedata.combining(unicodedata.normalize("NFD", character)[0]) else 0
        if marks > _MAX_MARKS:
            pieces.append("\u034f")
            marks = 1
        pieces.append(character)
    return "".join(pieces)
