"""Which files does a page or a stylesheet need in order to look as it did?"""

import re
from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from sitewarden.detect import Capture
from sitewarden.detect.decoding import as_utf8, decode
from sitewarden.detect.formats.body import Body
from sitewarden.detect.markup.nesting import check_nesting
from sitewarden.urls import resolve

MAX_NEEDS = 1000

# Lazy loaders keep the real address in `data-src`.
_PICTURE = ("src", "srcset", "data-src", "data-srcset")
_SVG = ("href", "xlink:href")
_ATTRIBUTES = {
    "img": _PICTURE,
    "script": ("src",),
    "video": ("poster",),
    "object": ("data",),
    "embed": ("src",),
    "image": _SVG,
    "use": _SVG,
    **dict.fromkeys(("body", "table", "td", "th"), ("background",)),
}
_LOADED = {"stylesheet", "icon", "apple-touch-icon", "mask-icon", "manifest", "modulepreload"}
_PRELOADED = ("style", "script", "font", "image")
_ELEMENTS = ",".join((*_ATTRIBUTES, "link", "style", "source", "input[src]"))
_CANDIDATE = re.compile(r"([^\s,]\S*+)(?:(?<=,)|[^,]*+)", re.ASCII)

_ESCAPE = r"\\(?:[0-9a-f]{1,6}+\s?|.)"
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_CSS = re.compile(
    rf"""/\*.*?(?:\*/|\Z)
    | @namespace[^;]*+
    | (?<![\w-])url\(\s*+(?P<url>{_STRING}|(?:[^\s)\\]|{_ESCAPE})*+)
    | @import\s*+(?P<imported>{_STRING})
    | (?P<string>{_STRING})
    | (?P<images>image-set\() | (?P<open>\() | (?P<close>\)) | (?P<end>[;}}])""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_ESCAPES = re.compile(_ESCAPE, re.IGNORECASE | re.DOTALL)


def may_need(content_type: str | None) -> bool:
    return not (content_type or "").lower().startswith(("image/", "font/", "audio/", "video/"))


def needs_of_page(capture: Capture) -> tuple[str, ...]:
    """One more than MAX_NEEDS means that there are more. Raises Unreadable."""
    if not Body(capture).is_html:
        return ()
    html = as_utf8(capture.body, capture.header("content-type"))
    check_nesting(html)
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    base = tree.css_first("base[href]")
    return _resolved((base and resolve(capture.url, base.attrs["href"] or "")) or capture.url, _in_markup(tree))


def needs_of_asset(capture: Capture) -> tuple[str, ...]:
    media_type = (capture.header("content-type") or "").partition(";")[0].strip().lower()
    is_named_so = capture.url.partition("?")[0].endswith(".css") and media_type != "text/html"
    if media_type != "text/css" and not is_named_so:
        return ()
    return _resolved(capture.url, _in_css(decode(capture.body, capture.header("content-type"))))


def _resolved(base: str, references: Iterable[str]) -> tuple[str, ...]:
    found: dict[str, None] = {}
    for reference in map(str.strip, references):
        if reference and not reference.startswith(("#", "data:")) and (url := resolve(base, reference)):
            found[url] = None
            if len(found) > MAX_NEEDS:
                break
    return tuple(found)


def _in_markup(tree: LexborHTMLParser) -> Iterator[str]:
    for node in tree.css(_ELEMENTS):
        if node.tag == "style":
            yield from _in_css(node.text())
        for name in _loading_attributes(node):
            value = node.attributes.get(name) or ""
            yield from (url.rstrip(",") for url in _CANDIDATE.findall(value)) if "srcset" in name else [value]
    for node in tree.css("[style*='(']"):
        yield from _in_css(node.attrs["style"] or "")


def _loading_attributes(node: LexborNode) -> tuple[str, ...]:
    def keyword(name: str) -> str:
        return (node.attrs.get(name) or "").lower()

    match node.tag:
        case "link":
            relations = set(keyword("rel").split())
            is_loaded = relations & _LOADED or ("preload" in relations and keyword("as") in _PRELOADED)
            return ("href", "imagesrcset") if is_loaded else ()
        case "source":
            # With `src` it is sound or film.
            return "srcset", "data-srcset"
        case "input":
            return ("src",) if keyword("type") == "image" else ()
    return _ATTRIBUTES.get(node.tag or "", ())


def _in_css(text: str) -> Iterator[str]:
    """A bare string is an address only right inside `image-set()`."""
    depth = 0
    for token in _CSS.finditer(text):
        kind = token.lastgroup
        if kind in ("url", "imported") or (kind == "string" and depth == 1):
            yield _ESCAPES.sub(_unescaped, token[kind].strip("\"'"))
        if kind == "images" or (depth and kind in ("url", "open")):
            depth += 1
        elif depth and kind in ("close", "end"):
            depth = depth - 1 if kind == "close" else 0


def _unescaped(escape: re.Match[str]) -> str:
    try:
        code = int(escape[0][1:], 16)
    except ValueError:
        return escape[0][1:].replace("\n", "")
    return chr(code) if 0 < code < 0xD800 or 0xE000 <= code <= 0x10FFFF else "\ufffd"
