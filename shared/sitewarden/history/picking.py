"""Which selector stands for an element of a stored page, and what does a selector match there?"""

from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitewarden.detect import Capture
from sitewarden.detect.css import is_positional, select
from sitewarden.detect.document import tidy
from sitewarden.detect.markup.hiding import hide_by_style
from sitewarden.detect.markup.survey import Survey
from sitewarden.detect.naming import stable_selector
from sitewarden.errors import InvalidInput
from sitewarden.history.inert import is_markup, places, tree_of
from sitewarden.wire import Model
from sitewarden.wording import cut

MAX_MATCHES = 1000
MAX_QUOTED = 5
QUOTE_LENGTH = 200


class Selection(Model):
    selector: str
    is_positional: bool
    """It counts elements, so it will match another if the page gains or loses one."""
    count: int
    elements: list[int]
    """The places of the first 1,000, counted from 0 in document order."""
    texts: list[str]
    """How the first five begin."""


def selection(capture: Capture, wanted: str | int, others: Sequence[Capture]) -> Selection:
    """Of a selector, or of an element's place. Its selector is chosen to hold in the `others` too."""
    if not is_markup(capture):
        raise InvalidInput("this snapshot is not HTML, so it has no elements; give a rule in the website's settings")
    tree = tree_of(capture)
    selector = wanted if isinstance(wanted, str) else _selector_at(tree, wanted, others)
    hide_by_style(Survey(tree))
    nodes, place_of = select(tree, selector), places(tree)
    return Selection(
        selector=selector,
        is_positional=is_positional(selector),
        count=len(nodes),
        elements=[place_of[node.mem_id] for node in nodes[:MAX_MATCHES]],
        texts=[*map(_quoted, nodes[:MAX_QUOTED])],
    )


def _selector_at(tree: LexborHTMLParser, place: int, others: Sequence[Capture]) -> str:
    if place >= len(elements := tree.css("*")):
        raise InvalidInput(f"element: this snapshot has only {len(elements):,} elements, counted from 0")
    return stable_selector(tree, elements[place], [tree_of(other) for other in others if is_markup(other)])


def _quoted(node: LexborNode) -> str:
    words, length = [], 0
    for each in node.traverse(include_text=True):
        if each.is_text_node and each.parent and each.parent.tag not in ("script", "style"):
            words.append(text := tidy(each.text_content or ""))
            if (length := length + len(text)) > QUOTE_LENGTH:
                break
    return cut(tidy(" ".join(words)), QUOTE_LENGTH) or f"<{node.tag}>, with no text"
