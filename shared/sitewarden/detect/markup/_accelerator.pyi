"""The functions of `c/`. Only `native` imports them."""

from collections.abc import Callable

from selectolax.lexbor import LexborNode

from sitewarden.detect.document import Block

def bind(library: bytes, parent: LexborNode, text: LexborNode, last: LexborNode, words: str, /) -> bool:
    """Whether a sample tree lies in memory as expected: an element that holds some words and then one more node."""

def measure_nesting(markup: bytes, nature: Callable[[str], int], limit: int, /) -> tuple[int, int, int] | None:
    """At most how many tags there are, how many are open at once, and how many of those are of the reopened nature.

    None if that is deeper than the limit, or if a tag has an unusual name.
    """

def survey(
    root: LexborNode, is_link: Callable[[str], bool], is_wanted: Callable[[str], bool], attribute: str, /
) -> list[str | LexborNode]:
    """In the page's order, the `href` of links, and the elements with a wanted tag or with the attribute.

    A fragment that is a plain word is cut down to its `#`, and most repeats are left out.
    """

def traverse(
    walk: object,
    top: LexborNode,
    rules: tuple[
        Callable[[str], int],
        Callable[[str], bool],
        Callable[[str], bool],
        Callable[[str], bool],
        Callable[[str], str | None],
    ],
    block: type[Block],
    tidy: Callable[[str], str],
    max_depth: int,
    /,
) -> None:
    """Do what `Walk._traverse` does. The rules judge a tag, an attribute's name, a class, an id and an `href`."""
