"""Which blocks and facts does a tree of elements hold?

This loop sees every node of every changed page, so it is written for speed: one pass, no recursion, and nothing
done for an element that has no bearing.
"""

from collections.abc import Callable
from typing import Any

from selectolax.lexbor import LexborNode

from sitewarden.detect.document import Block, Element, Fact, tidy
from sitewarden.detect.markup.facts import FACTS_OF_TAG
from sitewarden.detect.markup.hiding import has_hiding_class
from sitewarden.detect.markup.labels import describe_gauge, describe_input, describe_media, describe_state
from sitewarden.detect.markup.marks import hints_of
from sitewarden.detect.markup.nesting import MAX_DEPTH, too_deep
from sitewarden.detect.markup.scope import (
    MAX_NAMES_LENGTH,
    SCOPE_ATTRIBUTES,
    SCOPE_TAGS,
    Attributes,
    Scope,
    scope_within,
)
from sitewarden.detect.markup.targets import Targets, reveal_email

MAX_ROW_TEXT = 1500
"""A longer row, or one that holds a table, is taken for layout, and its paragraphs stay apart."""

_BLOCK_TAGS = frozenset(
    {"address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog", "div", "dl"}
    | {"dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header"}
    | {"hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "optgroup", "option", "p", "pre", "section"}
    | {"select", "summary", "table", "tbody", "textarea", "tfoot", "thead", "tr", "ul"}
)
_UNREAD_TAGS = frozenset({"script", "style", "template", "title", "iframe", "noembed", "noframes", "datalist", "desc"})
_FACT_REGIONS = {"script": "script", "inline": "script", "form": "form", "field": "form", "payee": "form"}
_new_block: Callable[[type[Block], tuple[object, ...]], Block] = tuple.__new__

Leave = Callable[[], None]


class Walk:
    def __init__(self, targets: Targets) -> None:
        self.blocks: list[Block] = []
        self.facts: list[Fact] = []
        self._targets = targets
        self._scope = Scope()
        self._element: Element | None = None
        self._parts: list[str] = []
        self._aside = 0
        """How many of the parts belong to the visible sentence that hidden text interrupts."""
        self._links: list[str] = []
        self._marked: list[tuple[str, str]] = []
        self._cells = self._rows = 0
        self._plain_attributes = {"class"}
        self._plain_classes: set[str] = {""}

    def read(self, top: LexborNode, scope: Scope | None = None) -> None:
        """Add an element. With a `scope` it is one that the user selected, so its own marks do not count."""
        self._scope = scope or Scope()
        parts, plain_attributes, plain_classes = self._parts, self._plain_attributes, self._plain_classes
        stack: list[tuple[LexborNode, Element | None, Leave | None, Leave | None]] = []
        node: Any = top  # The stubs allow None for each tag and text, and checking that here would cost a tenth.
        while True:
            if node is None:
                node, outer, leave, restore = stack.pop()
                if leave or restore or self._element is not outer:
                    self._leave(outer, leave, restore)
                if not stack:
                    break
                node = node.next
            elif (tag := node.tag) == "-text":
                text = node.text_content
                if parts or not text.isspace():
                    parts.append(text)
                node = node.next
            elif tag == "-comment" or tag is None:
                node = node.next
            else:
                attributes, outer, restore = node.attributes, self._element, None
                names = attributes.get("class") or ""
                if tag in _BLOCK_TAGS:
                    if parts:
                        self._end_block()
                    self._element = (outer, tag, names)
                if tag in SCOPE_TAGS or names not in plain_classes or not plain_attributes.issuperset(attributes):
                    restore = self._enter_scope(
                        node, tag, attributes, len(stack), selected=scope is not None and not stack
                    )
                stack.append(
                    (node, outer, _ENTER[tag](self, node, tag, attributes) if tag in _ENTER else None, restore)
                )
                if len(stack) > MAX_DEPTH:
                    raise too_deep()
                node = None if tag in _UNREAD_TAGS else node.first_child
        self._end_block()

    def _leave(self, outer: Element | None, leave: Leave | None, restore: Leave | None) -> None:
        if leave:
            leave()
        if self._element is not outer:
            if self._parts:
                self._end_block()
            self._element = outer
        if restore:
            restore()

    def _end_block(self) -> None:
        raw = "".join(self._parts[self._aside :])
        del self._parts[self._aside :]
        if not raw or raw.isspace():
            return
        region, context, hidden, keeps_lines, _ = self._scope
        for line in raw.splitlines() if keeps_lines else (raw,):
            text = tidy(line)
            if self._cells:
                text = text.rstrip("| ")
            if text:
                links, marked = tuple(self._links), tuple(self._marked)
                self.blocks.append(_new_block(Block, (text, region, "", links, context, self._element, marked, hidden)))
                if links or marked:
                    self._links, self._marked = [], []

    def _enter_scope(
        self, node: LexborNode, tag: str, attributes: Attributes, depth: int, *, selected: bool
    ) -> Leave | None:
        telling = tag in SCOPE_TAGS
        for name in attributes.keys() - self._plain_attributes:
            if name.startswith("on") and name.isalpha():
                self._add_fact("inline", name, attributes[name] or "")
            elif name == "data-cfemail":
                node.inner_html = ""
                self._parts.append(reveal_email(attributes[name] or ""))
            elif name == "id":
                telling = telling or hints_of((attributes[name] or "")[:MAX_NAMES_LENGTH]) is not None
            elif name in SCOPE_ATTRIBUTES:
                telling = True
            else:
                self._plain_attributes.add(name)
        names = attributes.get("class") or ""
        if names not in self._plain_classes:
            if hints_of(names[:MAX_NAMES_LENGTH]) or has_hiding_class(names):
                telling = True
            else:
                self._plain_classes.add(names)
        if not telling:
            return None
        outer = self._scope
        inner = scope_within(outer, node, tag, attributes, depth)
        if inner is outer:
            return None
        self._scope = inner._replace(context=outer.context) if selected else inner
        return self._set_aside(outer) if inner.hidden and not outer.hidden else self._note_marks(outer)

    def _set_aside(self, outer: Scope) -> Leave:
        """Hidden text is a block of its own, and does not break the sentence round it."""
        links, marked = self._links, self._marked
        self._aside, self._links, self._marked = len(self._parts), [], []

        def restore() -> None:
            self._end_block()
            self._aside, self._links, self._marked, self._scope = 0, links, marked, outer

        return restore

    def _note_marks(self, outer: Scope) -> Leave:
        start, blocks, context = len(self._parts), len(self.blocks), self._scope.context

        def restore() -> None:
            at = start if len(self.blocks) == blocks else 0
            if context != outer.context and (len(self._parts) > at or "icon" in context):
                self._marked.append((context, tidy("".join(self._parts[at:])).strip("| ")))
            self._scope = outer

        return restore

    def _add_fact(self, kind: str, key: str, value: str) -> None:
        self.facts.append(Fact(kind, key, value, _FACT_REGIONS.get(kind, self._scope.region), self._scope.context))

    def _with_facts(self, node: LexborNode, tag: str, attributes: Attributes) -> Leave | None:
        for kind, key, value in FACTS_OF_TAG[tag](node, attributes, self._targets):
            self._add_fact(kind, key, value)
        if tag == "input" and not self._scope.hidden:
            self._parts.append(describe_input(attributes))
        return self._control(node, tag, attributes) if tag == "button" else None

    def _control(self, node: LexborNode, tag: str, attributes: Attributes) -> Leave | None:
        self._parts.append(" ")
        state = describe_state(attributes)
        return lambda: self._parts.append(f"{state} ")

    def _struck(self, node: LexborNode, tag: str, attributes: Attributes) -> Leave | None:
        if node.first_child is None:
            return None
        self._parts.append("[struck out: ")
        return lambda: self._parts.append("]")

    def _gauge(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        self._parts.append(describe_gauge(attributes))

    def _break(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        self._end_block()

    def _media(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        if text := describe_media(tag, attributes, self._targets):
            region, context, hidden, _, _ = self._scope
            self.blocks.append(Block(text, region, "", (), context, (self._element, "img", ""), (), hidden))

    def _anchor(self, node: LexborNode, tag: str, attributes: Attributes) -> Leave | None:
        reference = (attributes.get("href") or "").strip()
        if reference[:11].lower() == "javascript:":
            self._add_fact("inline", "href", reference[11:])
            return None
        if not reference or (reference[0] == "#" and not reference.startswith(("#/", "#!"))):
            return None
        if self._scope.keeps_lines and not self._aside and "\n" in "".join(self._parts[-4:]):
            # The link belongs to the line that it is on.
            done, _, line = "".join(self._parts).rpartition("\n")
            self._parts[:] = [done]
            self._end_block()
            self._parts.append(line)
        target = self._targets.target(reference)
        self._links.append(target)
        start, blocks, links = len(self._parts), len(self.blocks), self._links

        def leave() -> None:
            if links is not self._links or "".join(self._parts[start:]).strip():
                if "disabled" in (attributes.get("class") or "") or "aria-disabled" in attributes:
                    self._parts.append(describe_state(attributes))
            elif len(self.blocks) > blocks:
                self.blocks[-1] = self.blocks[-1]._replace(links=(*self.blocks[-1].links, links.pop()))
            else:
                self._parts.append(" [link] ")

        return leave

    def _cell(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        if self._cells > 1:
            self._parts.append(" | ")
        self._cells += 1

    def _row(self, node: LexborNode, tag: str, attributes: Attributes) -> Leave:
        outer_cells, start, row = self._cells, len(self.blocks), self._element
        self._cells = 1
        self._rows = rows = self._rows + 1

        def leave() -> None:
            self._end_block()
            self._cells = outer_cells
            if len(self.blocks) > start + 1 or (len(self.blocks) > start and self.blocks[-1].element is not row):
                self._join_row(start, row, holds_table=rows != self._rows)

        return leave

    def _join_row(self, start: int, row: Element | None, *, holds_table: bool) -> None:
        if holds_table:
            return
        cells = [block for block in self.blocks[start:] if not block.hidden and block.tag != "img"]
        if not cells or sum(len(cell.text) for cell in cells) > MAX_ROW_TEXT or any(c.tag == "h1" for c in cells):
            return
        others = [block for block in self.blocks[start:] if block.hidden or block.tag == "img"]
        marked = [(cell.context, cell.text) for cell in cells if cell.context != self._scope.context]
        joined = Block(
            " | ".join(cell.text.lstrip("| ") for cell in cells),
            self._scope.region,
            links=tuple(link for cell in cells for link in cell.links),
            context=self._scope.context,
            element=row,
            marked=(*marked, *(mark for cell in cells for mark in cell.marked)),
        )
        self.blocks[start:] = [joined, *others]


_ENTER: dict[str, Callable[[Walk, LexborNode, str, Attributes], Leave | None]] = {
    **dict.fromkeys(FACTS_OF_TAG, Walk._with_facts),
    **dict.fromkeys(("a", "area"), Walk._anchor),
    **dict.fromkeys(("img", "video", "audio", "source"), Walk._media),
    **dict.fromkeys(("td", "th"), Walk._cell),
    **dict.fromkeys(("del", "s", "strike"), Walk._struck),
    **dict.fromkeys(("progress", "meter"), Walk._gauge),
    "option": Walk._control,
    "br": Walk._break,
    "tr": Walk._row,
}
