"""How much will the readers of other formats take on?"""

from collections.abc import Iterable

from sitewarden.detect.document import Block
from sitewarden.detect.model import Unreadable

MAX_TEXT_BYTES = 16 * 2**20
MAX_PDF_BYTES = 64 * 2**20
MAX_PDF_PAGES = 2_000
MAX_DEPTH = 100
MAX_ITEMS = 500_000
"""Lines, rows, JSON values or XML elements."""
MAX_CELLS = 5_000_000
MAX_CHARACTERS = 64_000_000
"""Of a document, which can be far longer than its body: a path is repeated for each value under it."""


def check_limit(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise Unreadable(f"the body has more than {limit:,} {what}, which is the limit")


def collect(blocks: Iterable[Block]) -> tuple[Block, ...]:
    kept: list[Block] = []
    characters = 0
    for block in blocks:
        kept.append(block)
        characters += len(block.text)
        if characters > MAX_CHARACTERS or len(kept) > MAX_ITEMS:
            check_limit(len(kept), MAX_ITEMS, "lines or values")
            check_limit(characters, MAX_CHARACTERS, "characters of text")
    return tuple(kept)
