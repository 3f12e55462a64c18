"""What kind of body is this? Servers often say the wrong type or none, so the bytes count for more."""

import re
from typing import TYPE_CHECKING

from sitewarden.detect.decoding import decode
from sitewarden.detect.formats.limits import MAX_TEXT_BYTES, check_limit
from sitewarden.detect.formats.syntax import local_name, parse_json, parse_xml
from sitewarden.detect.jsonpath import Value
from sitewarden.detect.model import Capture

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_HEAD = 4096
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_NO_TYPE = ("", "application/octet-stream", "binary/octet-stream", "application/unknown", "unknown/unknown", "*/*")
_PROLOGUE = re.compile(r"(?:\s|\ufeff|<\?[^>]*>|<!--.*?-->)*+", re.DOTALL)
_PAGE_START = re.compile(r"<(?:!doctype\s+html|html)(?![\w:-])", re.IGNORECASE)
_HTML_TAG = re.compile(
    r"<(?:a|b|body|br|button|center|div|em|font|form|h[1-6]|head|header|footer|hr|html|i|iframe|img|input|li|link|main"
    r"|meta|nav|ol|p|pre|script|section|article|span|strong|style|table|title|ul)(?:[\s/][^<>]*)?>",
    re.IGNORECASE,
)
_ACTIVE = re.compile(rb"<(?:script|iframe|form)[\s/>]|<[a-z][^<>]*?[\s/]on[a-z]{3,30}\s*=", re.IGNORECASE)
_FEED_START = re.compile(r"(?:<!DOCTYPE[^>]*>\s*)?<(?:rss|(?:\w+:)?feed|rdf:RDF|urlset|sitemapindex)[\s>]")
_JSON_START = re.compile(r"""(?:\)\]\}',?\s*)?(?:\{\s*["}]|\[\s*(?:[-\d"\[\]{]|true|false|null))""")
# The bytes that the MIME Sniffing standard calls binary, but for the end-of-file mark of DOS.
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"PK\x03\x04", b"\x1f\x8b\x08", b"\xd0\xcf\x11\xe0")


class Body:
    """A capture as the readers share it. It is decoded and parsed once at most, and only if one of them asks."""

    def __init__(self, capture: Capture) -> None:
        self.url = capture.url
        self.data = capture.body
        self._content_type = capture.header("content-type")
        self.media_type = (self._content_type or "").partition(";")[0].strip().lower()
        self._head = decode(_whole_characters(self.data[:_HEAD]), self._content_type)
        self._start = _PROLOGUE.sub("", self._head, count=1)
        self._text: str | None = None
        self._json: tuple[list[Value] | None] | None = None
        self._xml: tuple[Element | None] | None = None

    @property
    def is_pdf(self) -> bool:
        at = self.data.find(b"%PDF-", 0, 1024)
        return at >= 0 and (self.media_type == "application/pdf" or not self.data[:at].strip(b"\xef\xbb\xbf \t\r\n"))

    @property
    def is_binary(self) -> bool:
        # A stray control character does not stop a person from reading a file; one byte in ten of random data is one.
        return self.data.startswith(_SIGNATURES) or len(_CONTROL.findall(self._head)) > 2 + len(self._head) // 50

    @property
    def is_html(self) -> bool:
        if _PAGE_START.match(self._start) or (len(self.data) <= _HEAD and not self._head.strip()):
            return True
        if self.media_type in _HTML_TYPES:
            # A browser runs the scripts in whatever is served as HTML, so data is let off only if it holds none.
            return not self._is_data() or _ACTIVE.search(self.data.replace(b"\0", b"")) is not None
        if self.media_type not in _NO_TYPE or self._is_data():
            return False
        if self._start.startswith("<") and not _HTML_TAG.match(self._start):
            return self.xml is None and not self._start.startswith("<!DOCTYPE")
        first_line = self._start.partition("\n")[0]
        return not self._start or bool(_HTML_TAG.search(first_line) or _PAGE_START.search(self._start))

    def _is_data(self) -> bool:
        """It is plainly another format, whatever its type says."""
        if self.is_pdf or self.data.startswith(_SIGNATURES):
            return True
        if self.is_binary:
            return not _HTML_TAG.search(self._head)
        if _FEED_START.match(self._start) or (self._declares_xml and not _HTML_TAG.match(self._start)):
            return self.xml is not None and local_name(self.xml.tag) != "html"
        return self.json is not None

    @property
    def _declares_xml(self) -> bool:
        return self._head.lstrip().startswith("<?xml")

    @property
    def _may_be_json(self) -> bool:
        return self.media_type.endswith("json") or bool(_JSON_START.match(self._head.lstrip()))

    @property
    def text(self) -> str:
        if self._text is None:
            check_limit(len(self.data), MAX_TEXT_BYTES, "bytes")
            self._text = decode(self.data, self._content_type)
        return self._text

    @property
    def json(self) -> list[Value] | None:
        """A list that holds the root, since the root itself may be null."""
        if self._json is None:
            self._json = (parse_json(self.text) if self._may_be_json else None,)
        return self._json[0]

    @property
    def xml(self) -> "Element | None":
        if self._xml is None:
            self._xml = (parse_xml(self.text) if self._head.lstrip().startswith("<") else None,)
        return self._xml[0]


def _whole_characters(head: bytes) -> bytes:
    """UTF-8 that is cut inside a character is no longer valid, and would be sent through the slow detection."""
    return head.rstrip(bytes(range(0x80, 0x100))) or head if len(head) == _HEAD else head
