"""Which characters do these bytes stand for?"""

import unicodedata

from w3lib.encoding import html_to_unicode


def decode(body: bytes, content_type: str | None) -> str:
    """Decode as a browser does, into one normal form and one line ending. It never fails: bad bytes become U+FFFD.

    The byte-order mark decides, else the header, else a `<meta>` or XML declaration, else the bytes themselves.
    """
    text = html_to_unicode(content_type, body)[1]
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)
