"""What can be looked up in a stored page? Its elements and their text, its metadata, and its JSON or JSON-LD."""

import re
from functools import cached_property

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from sitewarden.detect import Capture, Unreadable
from sitewarden.detect.decoding import as_utf8
from sitewarden.detect.document import tidy
from sitewarden.detect.formats.body import Body
from sitewarden.detect.formats.syntax import parse_json
from sitewarden.detect.jsonpath import Value
from sitewarden.detect.markup.nesting import check_nesting
from sitewarden.urls import resolve

MAX_METAS = 100

_UNSEEN = frozenset({"script", "style", "template", "noscript", "-comment"})
_WITHIN_A_WORD = frozenset(
    {"a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins", "kbd"}
    | {"mark", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"}
)
# Old templates wrap the data in a comment or a CDATA section, or end it with a semicolon.
_DATA_START = re.compile(r"\{|\[\s*\{")
# They hold a secret of the session, or say nothing of the page.
_NO_METADATA = re.compile(r"viewport|.*(?:csrf|xsrf|nonce|token).*")


class Parsed:
    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._body = Body(capture)

    @cached_property
    def tree(self) -> LexborHTMLParser | None:
        if not self._body.is_html:
            return None
        html = as_utf8(self._capture.body, self._capture.header("content-type"))
        check_nesting(html)
        return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)

    def _elements(self, selector: str) -> list[LexborNode]:
        return self.tree.css(selector) if self.tree else []

    @property
    def json(self) -> list[Value]:
        """A list that holds the root, if the page is JSON."""
        return [] if self.tree else self._body.json or []

    @property
    def linked_data(self) -> list[Value]:
        """What cannot be read is passed over."""
        return [root for node in self._elements('script[type*="ld+json" i]') for root in _json_in(node.text())]

    @property
    def metadata(self) -> dict[str, str]:
        """The first `meta` element of each name."""
        found: dict[str, str] = {}
        for node in self._elements("meta[content]"):
            name = tidy(node.attributes.get("name") or node.attributes.get("property") or "").lower()[:100]
            if name and len(found) < MAX_METAS and not _NO_METADATA.fullmatch(name):
                found.setdefault(name, tidy(node.attributes["content"] or ""))
        return found

    @cached_property
    def _base(self) -> str:
        references = (node.attributes["href"] or "" for node in self._elements("base[href]"))
        return resolve(self._capture.url, next(references, "")) or self._capture.url

    def absolute(self, reference: str) -> str:
        url, fragment = resolve(self._base, reference), "".join(reference.partition("#")[1:])
        return f"{url}{fragment}" if url else reference

    @staticmethod
    def text_of(element: LexborNode) -> tuple[str, int]:
        """On one line, and the number of nodes that it took."""
        parts, nodes = [], 0
        stack: list[LexborNode | None] = [element.first_child]
        while stack:
            if (node := stack.pop()) is None:
                continue
            nodes += 1
            stack.append(node.next)
            if node.tag == "-text":
                parts.append(node.text_content or "")
            elif node.tag not in _UNSEEN:
                stack.append(node.first_child)
            if _stands_apart(node.prev) or _stands_apart(node):
                parts.insert(len(parts) - (node.tag == "-text"), " ")
        return tidy("".join(parts)), nodes


def _stands_apart(node: LexborNode | None) -> bool:
    return node is not None and node.tag != "-text" and node.tag not in _WITHIN_A_WORD and node.tag not in _UNSEEN


def _json_in(text: str) -> list[Value]:
    inner = text[start.start() : text.rfind("}") + 1] if (start := _DATA_START.search(text)) else ""
    try:
        return parse_json(text) or parse_json(inner) or parse_json(f"{inner}]") or []
    except Unreadable:
        return []
