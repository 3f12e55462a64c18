"""What does a page itself say, without the navigation, footers and widgets that its site puts round it?"""

import re
from dataclasses import dataclass
from functools import lru_cache

from sitewarden.detect.document import Block, Document, Element

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_LONGEST_LABEL = 60
"""In a form, a longer block is taken for prose."""
_WIDGETS = re.compile(r"\b(?:advert|consent|suggested|captcha)\b")
# Names that the detector does not take for a region, because a change there may still matter.
_FURNITURE = re.compile(
    r"(?:^|\s)(?:nav(?:header|footer|links|menu)|(?:main|site|top)[-_]?menu|pagination|pager|skip[-_]?links?"
    r"|(?:social[-_]?)?share(?:[-_]?(?:buttons|bar|links))?)(?:\s|$)",
    re.IGNORECASE,
)
# What the detector writes for a link without text and for a lone checkbox, and the sign that links to a heading.
_MARKS = re.compile(r" ?(?:\[link\]|\[disabled\]|¶$)|^\[[ x]\]$")


@dataclass(frozen=True, slots=True)
class Content:
    title: str
    """The first heading if the page has no title."""
    headings: tuple[str, ...]
    text: str
    """A line for each block, headings included."""


def content_of(document: Document) -> Content:
    blocks = main_blocks(document)
    headings = tuple(block.text for block in blocks if block.tag in _HEADINGS)
    title = next((block.text for block in document.blocks if block.region == "title"), "")
    return Content(title or next(iter(headings), ""), headings, "\n".join([block.text for block in blocks]))


def main_blocks(document: Document) -> list[Block]:
    """A page that is nothing but navigation has that for its content."""
    shown = shown_blocks(document)
    places = _Places()
    own = [
        block
        for block in shown
        if (block.region == "main" or (block.region == "form" and len(block.text) > _LONGEST_LABEL))
        and not (block.context and _WIDGETS.search(block.context))
        and not places.is_furniture(block.element)
    ]
    return own or shown


def shown_blocks(document: Document) -> list[Block]:
    """All the text that a visitor sees, without the title."""
    blocks = (b for b in document.blocks if not b.hidden and b.region != "title" and b.tag != "img")
    if document.kind != "html":
        return [] if document.kind == "binary" else list(blocks)
    return [block for block in map(_unmarked, blocks) if block.text]


def _unmarked(block: Block) -> Block:
    has_marks = "[" in block.text or "¶" in block.text
    return block._replace(text=_MARKS.sub("", block.text).strip()) if has_marks else block


@lru_cache(maxsize=1024)
def _names_furniture(names: str) -> bool:
    return _FURNITURE.search(names) is not None


class _Places:
    """Judges each element once, however many blocks it holds."""

    def __init__(self) -> None:
        self._known: dict[int, bool] = {}

    def is_furniture(self, element: Element | None) -> bool:
        path = []
        while element is not None and id(element) not in self._known:
            path.append(element)
            element = element[0]
        answer = element is not None and self._known[id(element)]
        for inner in reversed(path):
            answer = answer or (inner[1] != "body" and _names_furniture(inner[2][:300]))
            self._known[id(inner)] = answer
        return answer
