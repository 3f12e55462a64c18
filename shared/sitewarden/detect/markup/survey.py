"""Where are a page's links, and the few elements that are looked up before the walk?"""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitewarden.detect import native

LINK_TAGS = frozenset({"a", "area"})
_WANTED_TAGS = frozenset({"base", "frame", "iframe", "link", "meta", "script", "style", "title"})
_WANTED_ATTRIBUTE = "itemprop"
_SELECTOR = ", ".join(sorted(LINK_TAGS | _WANTED_TAGS))


class Survey:
    """One pass over the tree. Each selector would cost another, so one is run only where this finds a candidate."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.tree = tree
        found, self.has_microdata = _find(tree)
        self.found = found
        """The `href` of each link, and the wanted elements, in the page's order."""
        self.tagged: dict[str, list[LexborNode]] = {tag: [] for tag in _WANTED_TAGS}
        for node in found:
            if not isinstance(node, str):
                self.tagged[node.tag or ""].append(node)


def _find(tree: LexborHTMLParser) -> tuple[list[str | LexborNode], bool]:
    if native.ENABLED and (root := tree.root):
        return native.accelerator.survey(root, LINK_TAGS.__contains__, _WANTED_TAGS.__contains__, _WANTED_ATTRIBUTE)
    found = [(node.attrs.get("href") or "") if node.tag in LINK_TAGS else node for node in tree.css(_SELECTOR)]
    return found, tree.css_first(f"[{_WANTED_ATTRIBUTE}]") is not None
