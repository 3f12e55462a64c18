"""Does a reply break off, where the baseline was well-formed JSON or XML?"""

import re

from sitewarden.detect.decoding import decode
from sitewarden.detect.noise.lexicon import fold
from sitewarden.detect.reading import Reading
from sitewarden.detect.tampering import BOAST
from sitewarden.detect.trouble import Trouble

_WELL_FORMED = ("json", "xml", "feed")
_JSON_START = re.compile(r"\s*(?:\)\]\}',?\s*)?([\[{])")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_XML_ROOT = re.compile(r"(?:\s|<\?[^>]*+>|<!--.*?-->|<!DOCTYPE[^>]*+>)*+<([\w:.-]+)", re.DOTALL)


def cut_short(reading: Reading, baseline: Reading | None) -> Trouble | None:
    """Data that is malformed in another way is a change: it may stay so, and its edits must still be seen."""
    if baseline is None or reading.document.kind in _WELL_FORMED or _is_page(reading):
        return None
    text = _text(reading)
    if start := _JSON_START.match(text):
        signs = _JSON_STRING.sub("", text[start.start(1) :])
        name, is_cut = "JSON", sum(map(signs.count, "[{")) > sum(map(signs.count, "]}"))
        is_cut = is_cut and baseline.document.kind == "json"
    elif (root := _XML_ROOT.match(text)) and not re.search(rf"</{re.escape(root[1])}\s*>", text):
        was = _XML_ROOT.match(_text(baseline))
        name, is_cut = "XML", was is not None and was[1] == root[1] and baseline.document.kind in _WELL_FORMED
    else:
        return None
    if not is_cut or (BOAST(fold(text)) and not BOAST(fold(_text(baseline)))):
        return None
    return Trouble(f"{name} that breaks off before its end", "")


def _is_page(reading: Reading) -> bool:
    """Spares most pages a second decoding."""
    start = reading.capture.body[:200].lstrip().lower()
    return start.startswith((b"<!doctype html", b"<html")) or reading.document.kind in ("pdf", "binary", "redirect")


def _text(reading: Reading) -> str:
    return decode(reading.capture.body, reading.capture.header("content-type"))
