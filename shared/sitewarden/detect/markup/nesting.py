"""Is the markup too large or too deeply nested to hand to the parser?

The HTML standard's parser searches the open elements at most tags, so its time is the product of their number and
their depth. That has to be estimated before parsing, since a parse cannot be interrupted.
"""

import re

from sitewarden.detect.model import Unreadable

MAX_DEPTH = 2000
MAX_TAGS = 3_000_000
MAX_ATTRIBUTES = 2000

_ALWAYS_QUICK = 8000
_MAX_WORK = 200_000_000
_CHUNK = 1 << 18
_TAG = re.compile(r"<(/?[a-zA-Z][^\s/>]*+|!--.*?(?:-->|\Z))", re.DOTALL)
_NEVER_NEST = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
    | {"a", "p", "li", "dd", "dt", "td", "th", "tr", "option", "tbody", "thead", "form", "button", "body", "html"}
    | {"path", "circle", "rect", "line", "polygon", "polyline", "ellipse", "use", "stop"}
)
_CLOSE_ALL_WITHIN = frozenset({"table", "div", "ul", "ol", "dl", "select", "svg", "section", "article", "script"})
_CELL_BOUNDS = frozenset({"td", "/td", "tr", "/tr", "th", "/th"})
_CROWDED_TAG = re.compile(
    rf"""<[a-zA-Z][^\s/>]*+(?:[\s/]*+[^\s/>=<]++(?:=(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?){{{MAX_ATTRIBUTES}}}"""
)


def too_deep() -> Unreadable:
    return Unreadable(f"its elements are nested more than {MAX_DEPTH} deep, or nearly so throughout")


def check_nesting(html: str) -> None:
    tags = html.count("<")
    if tags > MAX_TAGS:
        raise Unreadable(f"it has {tags} tags; the limit is {MAX_TAGS}")
    if tags > _ALWAYS_QUICK:
        _check_depth(html)
    if _has_crowded_tag(html):
        raise Unreadable(f"one of its elements has {MAX_ATTRIBUTES} attributes or more")


def _has_crowded_tag(html: str) -> bool:
    """The parser compares each attribute with all before it. Only a tag that spans a whole stride can have so many."""
    for at in range(0, len(html), MAX_ATTRIBUTES):
        if html.find("<", at, at + MAX_ATTRIBUTES) < 0:
            start = html.rfind("<", max(0, at - MAX_ATTRIBUTES), at)
            if start >= 0 and _CROWDED_TAG.match(html, start):
                return True
    return False


def _check_depth(html: str) -> None:
    opened: list[str] = []
    work = start = 0
    while start < len(html):
        end = html.find("<", start + _CHUNK)
        end = len(html) if end < 0 else end
        names = _TAG.findall(html[start:end].lower())
        deepest = _follow(names, opened)
        work += deepest * len(names)
        if deepest > 2 * MAX_DEPTH or work > _MAX_WORK:
            raise too_deep()
        start = end


def _follow(names: list[str], opened: list[str]) -> int:
    deepest = len(opened)
    for name in names:
        if name in _CELL_BOUNDS:
            if opened and opened[-1] != "table" and "table" in opened[-8:]:
                _close_within("table", opened)
        elif name[0] == "/":
            name = name[1:]
            if opened and opened[-1] == name:
                opened.pop()
            elif name in _CLOSE_ALL_WITHIN and name in opened[-64:]:
                _close_within(name, opened)
                opened.pop()
        elif name not in _NEVER_NEST and name[0] != "!":
            opened.append(name)
            if len(opened) > deepest:
                deepest = len(opened)
    return deepest


def _close_within(name: str, opened: list[str]) -> None:
    while opened[-1] != name:
        opened.pop()
