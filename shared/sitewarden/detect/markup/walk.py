"""Which blocks and facts does a tree of elements hold?

It takes one pass and no recursion. With the accelerator, `c/traverse.c` goes through the elements that `_kind` and
`plain` call plain, and only the others come here. What it does with those mirrors `_end_block`, `_anchor`, `_cell`
and `_row`, so a change to one of them must be made there too.
"""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any

from selectolax.lexbor import LexborNode

from sitewarden.detect import native
from sitewarden.detect.document import Block, Element, Fact, tidy
from sitewarden.detect.markup.facts import FACTS_OF_TAG
from sitewarden.detect.markup.labels import describe_gauge, describe_input, describe_media, describe_state
from sitewarden.detect.markup.marks import may_hint
from sitewarden.detect.markup.nesting import MAX_DEPTH, too_deep
from sitewarden.detect.markup.plain import (
    HIDDEN_EMAIL,
    class_tells,
    is_handler,
    is_plain_class,
    is_plain_id,
    may_matter,
    plainness,
)
from sitewarden.detect.markup.scope import (
    SCOPE_ATTRIBUTES,
    SCOPE_TAGS,
    SELF_SCOPED_TAGS,
    Attributes,
    Scope,
    scope_of_tag,
    scope_within,
)
from sitewarden.detect.markup.survey import LINK_TAGS
from sitewarden.detect.markup.targets import Targets, reveal_email
from sitewarden.detect.recall import recalled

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
Opened = tuple[Element | None, Leave | None, Leave | None]
"""The element round one that is open, what ends it, and what restores the scope."""


class Walk:
    __slots__ = (
        "_aside",
        "_cells",
        "_claimed",
        "_element",
        "_links",
        "_marked",
        "_parts",
        "_rows",
        "_scope",
        "_targets",
        "blocks",
        "facts",
    )

    def __init__(self, targets: Targets, claimed: Mapping[int, Sequence[str]]) -> None:
        self._claimed = claimed
        """The marks of the user's rules, by element."""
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

    def read(self, top: LexborNode, scope: Scope | None = None) -> None:
        """Add an element. With a `scope` it is one that the user selected, so its own marks do not count."""
        self._scope = scope or Scope()
        opened = self._open(top, top.tag or "", 0, selected=scope is not None)
        if top.tag not in _UNREAD_TAGS:
            self._traverse(top)
        self._leave(*opened)
        self._end_block()

    def _traverse(self, top: LexborNode) -> None:
        if native.ENABLED:
            rules = _kind, plainness, is_plain_class, self._plain_target
            native.accelerator.traverse(self, top, rules, scope_of_tag, Block, tidy, MAX_DEPTH)
            return
        parts = self._parts
        stack: list[tuple[LexborNode, Opened]] = []
        # The stubs allow None for each tag and text, and checking that here would cost a tenth.
        node: Any = top.first_child
        while node is not None or stack:
            if node is None:
                node, (outer, leave, restore) = stack.pop()
                if leave or restore or self._element is not outer:
                    self._leave(outer, leave, restore)
            elif (tag := node.tag) == "-text":
                text = node.text_content
                if parts or not text.isspace():
                    parts.append(text)
            elif tag != "-comment" and tag is not None:
                stack.append((node, self._open(node, tag, len(stack) + 1)))
                node = None if tag in _UNREAD_TAGS else node.first_child
                continue
            node = node.next

    def _open(self, node: LexborNode, tag: str, depth: int, selected: bool = False) -> Opened:
        if depth >= MAX_DEPTH:
            raise too_deep()
        attributes, outer, restore = node.attributes, self._element, None
        names = attributes.get("class") or ""
        if tag in _BLOCK_TAGS:
            if self._parts:
                self._end_block()
            self._element = (outer, tag, names)
        if tag in SCOPE_TAGS or class_tells(names) or any(map(may_matter, attributes)):
            restore = self._enter_scope(node, tag, attributes, depth, selected=selected)
        return outer, _ENTER[tag](self, node, tag, attributes) if tag in _ENTER else None, restore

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
        telling = tag in SCOPE_TAGS or class_tells(attributes.get("class") or "")
        for name in sorted(filter(may_matter, attributes)):
            if is_handler(name):
                self._add_fact("inline", name, attributes[name] or "")
            elif name == HIDDEN_EMAIL:
                node.inner_html = ""
                self._parts.append(reveal_email(attributes[name] or ""))
            elif name == "id":
                telling = telling or not is_plain_id(attributes[name] or "")
            elif name in SCOPE_ATTRIBUTES:
                telling = True
        if not telling:
            return None
        outer = self._scope
        inner = scope_within(outer, node, tag, attributes, depth)
        marks = (
            [mark for mark in self._claimed.get(node.mem_id, ()) if mark not in outer.context] if self._claimed else ()
        )
        if inner is outer and not marks:
            return None
        self._scope = inner._replace(context=outer.context) if selected else inner
        if marks:
            self._scope = self._scope._replace(context=" ".join([*self._scope.context.split(), *marks]))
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
        if _stays_here(reference):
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
            else:
                self._end_empty_link(blocks)

        return leave

    def _plain_target(self, reference: str) -> str | None:
        """Empty if it is no link, and None unless it is a link whose target a plain fragment would not change."""
        reference = reference.strip()
        return "" if _stays_here(reference) else self._targets.web_target(reference)

    def _end_empty_link(self, blocks_before: int) -> None:
        if len(self.blocks) > blocks_before:
            self.blocks[-1] = self.blocks[-1]._replace(links=(*self.blocks[-1].links, self._links.pop()))
        else:
            self._parts.append(" [link] ")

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
            self._join_row(start, row, rows)

        return leave

    def _join_row(self, start: int, row: Element | None, number: int) -> None:
        holds_table, count = number != self._rows, len(self.blocks) - start
        if holds_table or not count or (count == 1 and self.blocks[-1].element is row):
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
    **dict.fromkeys(LINK_TAGS, Walk._anchor),
    **dict.fromkeys(("img", "video", "audio", "source"), Walk._media),
    **dict.fromkeys(("td", "th"), Walk._cell),
    **dict.fromkeys(("del", "s", "strike"), Walk._struck),
    **dict.fromkeys(("progress", "meter"), Walk._gauge),
    "option": Walk._control,
    "br": Walk._break,
    "tr": Walk._row,
}


class _Kind(IntEnum):
    """What the accelerator does with a plain element. `c/traverse.c` has the same numbers."""

    OTHER, INLINE, BLOCK, ANCHOR, CELL, ROW, BREAK, UNREAD, OTHER_BLOCK, SCOPED = range(10)


_KIND_OF_ENTER: dict[object, _Kind] = {
    Walk._anchor: _Kind.ANCHOR,
    Walk._cell: _Kind.CELL,
    Walk._row: _Kind.ROW,
    Walk._break: _Kind.BREAK,
}
_KINDS = {
    **dict.fromkeys(_BLOCK_TAGS, _Kind.BLOCK),
    **{tag: _KIND_OF_ENTER.get(enter, _Kind.OTHER) for tag, enter in _ENTER.items()},
    **dict.fromkeys(SCOPE_TAGS, _Kind.OTHER),
    **dict.fromkeys(SELF_SCOPED_TAGS, _Kind.SCOPED),
    **dict.fromkeys(_UNREAD_TAGS, _Kind.UNREAD),
}
_KINDS |= {tag: _Kind.OTHER_BLOCK for tag in _BLOCK_TAGS if _KINDS[tag] is _Kind.OTHER}


@recalled
def _kind(tag: str) -> int:
    return _Kind.OTHER if "-" in tag and may_hint(tag) else _KINDS.get(tag, _Kind.INLINE)


def _stays_here(reference: str) -> bool:
    return not reference or (reference[0] == "#" and not reference.startswith(("#/", "#!")))
