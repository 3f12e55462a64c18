"""The functions of `c/`. Only `native` imports them."""

from collections.abc import Callable

from selectolax.lexbor import LexborNode

from sitewarden.detect.document import Block
from sitewarden.detect.markup.scope import Scope

def beyond_ascii(data: bytes, /) -> bytes:
    """Each run of bytes that are not ASCII, with the byte before it."""

def least_hashes(text: bytes, stops: bytes, /) -> list[int]:
    """Of the CRC-32s of the phrases between the stops, the least for each top byte, in order."""

def spell_blocks(blocks: tuple[Block, ...], /) -> bytes:
    """What `document._spelled` gives."""

def visible_text(blocks: tuple[Block, ...], regions: frozenset[str], /) -> bytes:
    """What `Document.visible_text` gives."""

def bind(library: bytes, parent: LexborNode, text: LexborNode, last: LexborNode, words: str, /) -> bool:
    """Whether a sample tree lies in memory as expected: an element that holds some words and then one more node."""

def measure_nesting(markup: bytes, nature: Callable[[str], int], limit: int, /) -> tuple[int, int, int] | None:
    """At most how many tags there are, how many are open at once, and how many of those are of the reopened nature.

    None if that is deeper than the limit, or if a tag has an unusual name.
    """

def survey(
    root: LexborNode, is_link: Callable[[str], bool], is_wanted: Callable[[str], bool], attribute: str, /
) -> tuple[list[str | LexborNode], bool]:
    """In the page's order, the `href` of links and the wanted elements; and whether any element has the attribute.

    A fragment that is a plain word is cut down to its `#`, and most repeats are left out.
    """

def traverse(
    walk: object,
    top: LexborNode,
    rules: tuple[
        Callable[[str], int],
        Callable[[str], bool | Callable[[str], bool]],
        Callable[[str], bool],
        Callable[[str], str | None],
    ],
    scope_of_tag: Callable[[Scope, str], Scope],
    block: type[Block],
    tidy: Callable[[str], str],
    max_depth: int,
    /,
) -> None:
    """Do what `Walk._traverse` does. The rules judge a tag, an attribute's name, a class and an `href`."""
