"""Which text and links stand in the elements that a `mute` or `matters` selector matches?

A rule's mark is carried through the walk with those of the markup, and taken out of their company afterwards.
"""

from collections import defaultdict

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitewarden.detect.claim_forms import marked_by
from sitewarden.detect.css import select, within
from sitewarden.detect.document import Block, Fact
from sitewarden.detect.markup.scope import CLAIMED
from sitewarden.detect.markup.targets import Targets
from sitewarden.detect.model import Rules
from sitewarden.detect.rules import A_LINK, ALL_OF_IT, MARK, mark_at, mark_of, selectors


class Claimed:
    def __init__(self, tree: LexborHTMLParser, rules: Rules, targets: Targets) -> None:
        self.marks: dict[int, list[str]] = defaultdict(list)
        """By element."""
        self._links: dict[str, set[str]] = defaultdict(set)
        matched: list[LexborNode] = []
        for rule in rules.claiming:
            if not (selector := marked_by(rule)) or not selectors([selector]):
                continue
            nodes = select(tree, selector)
            matched += nodes
            for place, node in enumerate(nodes):
                self.marks[node.mem_id].append(mark_at(rule, place))
            for link in within(tree.css("a[href], area[href]"), nodes) if nodes else ():
                self._links[mark_of(rule)].add(targets.target((link.attrs.get("href") or "").strip()))
        for node in matched:
            node.attrs[CLAIMED] = ""

    def context(self, nodes: list[LexborNode]) -> str:
        return " ".join(dict.fromkeys(mark for node in nodes for mark in self.marks.get(node.mem_id, ())))

    def block(self, block: Block) -> Block:
        if MARK not in block.context and not any(MARK in context for context, _ in block.marked):
            return block
        context, own = _apart(block.context)
        marked = [(mark + ALL_OF_IT, block.text) for mark in own]
        for words, part in block.marked:
            others, marks = _apart(words)
            marked += [(others, part)] if others != context or not marks else []
            for mark in (mark for mark in marks if mark not in own):
                marked += [(mark, part)] if part else []
                marked += [(mark + A_LINK, link) for link in block.links if link in self._links[mark]]
        return block._replace(context=context, marked=tuple(marked))

    def fact(self, fact: Fact) -> Fact:
        return fact._replace(context=_apart(fact.context)[0])


def _apart(context: str) -> tuple[str, list[str]]:
    words = context.split()
    return " ".join(word for word in words if word[0] != MARK), [word for word in words if word[0] == MARK]
