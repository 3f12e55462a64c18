"""In which region does an element's content stand, under which marks, and can it be seen?"""

from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitewarden.detect.markup.hiding import is_hidden
from sitewarden.detect.markup.marks import hints_of

Attributes = dict[str, str | None]

MAX_WIDGET_TEXT = 3000
MAX_NAMES_LENGTH = 300
MAX_MARK_DEPTH = 100
"""Judging a mark reads all that is under it, so in deeper nests that would take quadratic time."""

REGION_OF_TAG = {
    "nav": "navigation",
    "header": "header",
    "footer": "footer",
    "aside": "aside",
    "main": "main",
    "form": "form",
}
SELF_SCOPED_TAGS = frozenset({*REGION_OF_TAG, "article", "pre", "textarea"} - {"form"})
"""Their scope follows from the outer one, whatever they hold. Each is a block."""
SCOPE_TAGS = SELF_SCOPED_TAGS | {"form", "noscript", "time", "relative-time", "dialog"}
CLAIMED = "data-sitewarden"
"""It only has the element looked at, so a page gains nothing by setting it."""
SCOPE_ATTRIBUTES = frozenset({CLAIMED, "id", "role", "hidden", "style", "data-ad-slot", "data-ad-unit", "data-ad"})

_REGION_OF_ROLE = {
    "navigation": "navigation",
    "banner": "header",
    "contentinfo": "footer",
    "complementary": "aside",
    "main": "main",
}
_MARK_OF_ROLE = {"timer": "clock", "clock": "clock", "calendar": "calendar"}
_DIALOG_ROLES = ("dialog", "alertdialog")
TELLING_ROLES = frozenset({*_REGION_OF_ROLE, *_MARK_OF_ROLE, *_DIALOG_ROLES})


class Scope(NamedTuple):
    region: str = "main"
    context: str = ""
    hidden: bool = False
    keeps_lines: bool = False
    in_content: bool = False
    """Inside `main` or `article`, where a header or footer belongs to the content and not to the site."""


def scope_within(outer: Scope, node: LexborNode, tag: str, attributes: Attributes, depth: int) -> Scope:
    """The scope of an element's content. It is `outer` itself if the element adds nothing."""
    role = attributes.get("role")
    region = REGION_OF_TAG.get(tag) or _REGION_OF_ROLE.get(role or "", "")
    marks = _own_marks(node, tag, attributes) if depth < MAX_MARK_DEPTH else []
    for names in (
        (attributes.get("class"), attributes.get("id"), tag if "-" in tag else None) if depth < MAX_MARK_DEPTH else ()
    ):
        if names and (hints := hints_of(names[:MAX_NAMES_LENGTH])) and not _holds_the_page(node):
            region = region or hints.region
            marks += hints.marks
    if region == "form" and _holds_the_page(node):
        region = ""
    if marks:
        marks = [mark for mark in marks if mark not in outer.context.split() and _is_widget_sized(node, mark)]
    return _nested(outer, tag, role == "main", region, tuple(marks), is_hidden(tag, attributes))


@lru_cache(maxsize=1024)
def scope_of_tag(outer: Scope, tag: str) -> Scope:
    """The same for one of the `SELF_SCOPED_TAGS` whose attributes say nothing."""
    return _nested(outer, tag, False, REGION_OF_TAG.get(tag, ""), (), False)


def _nested(outer: Scope, tag: str, is_main: bool, region: str, marks: tuple[str, ...], hidden: bool) -> Scope:
    if region in ("header", "footer") and outer.in_content:
        region = ""
    keeps_lines = tag in ("pre", "textarea")
    in_content = tag in ("main", "article") or is_main
    if not (region or marks or hidden or keeps_lines or in_content):
        return outer
    return Scope(
        region or outer.region,
        " ".join([*outer.context.split(), *marks]) if marks else outer.context,
        hidden or outer.hidden,
        keeps_lines or outer.keeps_lines,
        in_content or outer.in_content,
    )


def _own_marks(node: LexborNode, tag: str, attributes: Attributes) -> list[str]:
    if tag in ("time", "relative-time"):
        return ["time"]
    if "data-ad-slot" in attributes or "data-ad-unit" in attributes or "data-ad" in attributes:
        return ["advert"]
    if (role := attributes.get("role")) in _MARK_OF_ROLE:
        return [_MARK_OF_ROLE[role]]
    if tag == "dialog" or role in _DIALOG_ROLES:
        return ["consent"] if "cookie" in node.text().lower() else []
    return []


def _holds_the_page(node: LexborNode) -> bool:
    """A wrapper with a class such as `ads-layout` says nothing about each thing in it."""
    return node.tag in ("html", "body") or node.css_first("main, h1, [role=main]") is not None


def _is_widget_sized(node: LexborNode, mark: str) -> bool:
    if mark in ("consent", "carousel", "calendar"):
        return True
    excess = len(node.text(strip=True)) - MAX_WIDGET_TEXT
    return excess <= 0 or sum(len(script.text(strip=True)) for script in node.css("script, style")) >= excess
