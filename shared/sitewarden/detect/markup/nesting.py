"""Is the markup too large or too deeply nested to hand to the parser?

The HTML standard's parser searches the open elements at most tags, so its time is the product of their number and
their depth. That has to be estimated before parsing, since a parse cannot be interrupted.
"""

import re

from sitewarden.detect import native
from sitewarden.detect.model import Unreadable
from sitewarden.detect.recall import recalled

MAX_DEPTH = 2000
MAX_TAGS = 3_000_000
MAX_ATTRIBUTES = 2000

_ALWAYS_QUICK = 2000
_MAX_WORK = 200_000_000
_MAX_COPIES = 1_500_000
_USUAL_DEPTH = 100
_USUALLY_OPEN = 4
_CHUNK = 1 << 17
_TAG = re.compile(r"<(/?[a-z][^\s/>]*+)")
_NOT_NESTED = re.compile(
    r"<(?:!--(?:[^-]++|-(?!->))*+|script\b(?:[^<]++|<(?!/script))*+|(?P<drawing>svg\b)(?:[^<]++|<(?!/svg|div|p>))*+)",
    re.IGNORECASE,
)
_SELF_CLOSED = re.compile(r"<[a-zA-Z][^<>]*+(?<=/)>")
_VOID = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
)
_ENDS_ITS_LIKE = frozenset({"a", "p", "li", "dd", "dt", "td", "th", "tr", "option", "button", "form", "body", "html"})
_CONTAINERS = frozenset({"table", "div", "ul", "ol", "dl", "select", "svg", "section", "article", "object"})
_REOPENED = frozenset({"b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"})
"""Left open, these are opened again in each later paragraph, and only the end of a cell stops that."""
_STYLED = re.compile(rf"<(?:{'|'.join(sorted(_REOPENED))})\b[^<>]*+", re.IGNORECASE)
_CELLS = frozenset({"td", "th", "tr", "table"})
_CROWDED_TAG = re.compile(
    rf"""<[a-zA-Z][^\s/>]*+(?:[\s/]*+[^\s/>=<]++(?:=(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?){{{MAX_ATTRIBUTES}}}""".encode()
)


def too_deep() -> Unreadable:
    return Unreadable(f"its elements are nested more than {MAX_DEPTH} deep, or nearly so throughout")


def check_nesting(html: bytes) -> None:
    if len(html) > MAX_TAGS and (tags := html.count(b"<")) > MAX_TAGS:
        raise Unreadable(f"it has {tags} tags; the limit is {MAX_TAGS}")
    if not _is_plainly_shallow(html) and html.count(b"<") > _ALWAYS_QUICK:
        _check_depth(html.decode())
    if _has_crowded_tag(html):
        raise Unreadable(f"one of its elements has {MAX_ATTRIBUTES} attributes or more")


def _has_crowded_tag(html: bytes) -> bool:
    """The parser compares each attribute with all before it. Only a tag that spans a whole stride can have so many."""
    for at in range(0, len(html), MAX_ATTRIBUTES):
        if html.find(b"<", at, at + MAX_ATTRIBUTES) < 0:
            start = html.rfind(b"<", max(0, at - MAX_ATTRIBUTES), at)
            if start >= 0 and _CROWDED_TAG.match(html, start):
                return True
    return False


def _is_plainly_shallow(encoded: bytes) -> bool:
    """The accelerator gives only upper bounds. Where even those are within the limits, no estimate is needed."""
    bounds = native.accelerator.measure_nesting(encoded, _nature, MAX_DEPTH) if native.ENABLED else None
    if bounds is None:
        return False
    tags, deepest, reopened = bounds
    left_open = reopened + max(0, deepest + 1 - _USUAL_DEPTH)
    return (deepest + 1) * tags <= _MAX_WORK and (left_open <= _USUALLY_OPEN or left_open * tags <= _MAX_COPIES)


@recalled
def _nature(name: str) -> int:
    return 1 if (name := name.lower()) in _VOID else 2 if name in _REOPENED else 0


def _check_depth(html: str) -> None:
    markup = _NOT_NESTED.sub(_without_leaves, html)
    opened = ["#document"]
    styles: int | None = None
    work = copies = start = 0
    while start < len(markup):
        end = markup.find("<", start + _CHUNK)
        end = len(markup) if end < 0 else end
        names = _TAG.findall(markup[start:end].lower())
        deepest = _follow(names, opened)
        work += deepest * len(names)
        if deepest > 3 * MAX_DEPTH or work > _MAX_WORK:
            raise too_deep()
        left_open = sum(name in _REOPENED for name in opened) + max(0, deepest - len(opened) - _USUAL_DEPTH)
        if left_open > _USUALLY_OPEN:
            # The parser reopens at most three that are written alike.
            styles = len(set(_STYLED.findall(markup))) if styles is None else styles
            copies += min(left_open, 3 * styles) * len(names)
        if copies > _MAX_COPIES:
            raise Unreadable(f"it leaves so much formatting open that a parser would make over {_MAX_COPIES} copies")
        start = end


def _without_leaves(found: re.Match[str]) -> str:
    """Comments and scripts hold no elements, and in a drawing `<g/>` is closed."""
    return _SELF_CLOSED.sub("", found[0]) if found["drawing"] else ""


def _follow(names: list[str], opened: list[str]) -> int:
    deepest = len(opened)
    for name in names:
        if name[0] == "/":
            if opened[-1] == (name := name[1:]):
                opened.pop()
            elif name in _CONTAINERS or name in _ENDS_ITS_LIKE:
                _close(name, opened, past_containers=name != "p")
        elif name not in _VOID:
            if name in _ENDS_ITS_LIKE and opened[-1] not in _CONTAINERS and name in opened[-8:]:
                _close(name, opened, past_containers=False)
            opened.append(name)
            if len(opened) > deepest:
                deepest = len(opened)
    return deepest


def _close(name: str, opened: list[str], *, past_containers: bool) -> None:
    if name not in (last := opened[-32:]):
        return
    at = len(opened) - 1 - last[::-1].index(name)
    if past_containers or _CONTAINERS.isdisjoint(opened[at:]):
        opened[at:] = [] if name in _CELLS else [each for each in opened[at:] if each in _REOPENED]
