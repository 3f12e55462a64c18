"""Where are a page's links, and the few elements that are looked up before the walk?"""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitewarden.detect.markup import native

LINK_TAGS = frozenset({"a", "area"})
_WANTED_TAGS = frozenset({"base", "frame", "iframe", "link", "meta", "script", "style", "title"})
_WANTED_ATTRIBUTE = "itemprop"
_SELECTOR = ", ".join([*sorted(LINK_TAGS | _WANTED_TAGS), f"[{_WANTED_ATTRIBUTE}]"])


class Survey:
    """One pass over the tree. Each selector would cost another, so one is run only where this finds a candidate."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.tree = tree
        self.found = _find(tree)
        """The `href` of each link, and the wanted elements, in the page's order."""
        self.tagged: dict[str, list[LexborNode]] = {tag: [] for tag in _WANTED_TAGS}
        self.has_microdata = False
        for node in self.found:
            if not isinstance(node, str):
                self.tagged.get(node.tag or "", []).append(node)
                self.has_microdata = self.has_microdata or _WANTED_ATTRIBUTE in node.attrs


def _find(tree: LexborHTMLParser) -> list[str | LexborNode]:
    if native.ENABLED and (root := tree.root):
        return native.accelerator.survey(root, LINK_TAGS.__contains__, _WANTED_TAGS.__contains__, _WANTED_ATTRIBUTE)
    found: list[str | LexborNode] = []
    # A node that matches two selectors comes twice.
    for node in {node.mem_id: node for node in tree.css(_SELECTOR)}.values():
        is_link = node.tag in LINK_TAGS
        if is_link:
            found.append(node.attrs.get("href") or "")
        if not is_link or _WANTED_ATTRIBUTE in node.attrs:
            found.append(node)
    return found
