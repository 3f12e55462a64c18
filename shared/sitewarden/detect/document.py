"""What is left of a body when all that changes nothing for a visitor is taken out?"""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff]")


def tidy(text: str) -> str:
    """Text as a reader sees it: one normal form, single spaces, and no invisible or unstorable characters."""
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))


class Block(NamedTuple):
    """A paragraph, line, table row, JSON value or feed entry: the unit that is aligned and reported.

    A tuple, because a large page has a hundred thousand and a frozen dataclass takes four times as long to make.
    """

    text: str
    """Already `tidy`, and never empty. It is shown whole, so it should name itself: `$.plan.price: 12`."""
    region: str = "main"
    """title, main, navigation, header, footer, aside or form."""
    key: str = ""
    """A name that the format gives, such as a JSON path or an entry's id. Blocks with one key are compared with each
    other wherever they stand, and two different keys are never paired."""
    links: tuple[str, ...] = ()
    """The targets of its links, in order."""
    context: str = ""
    """Lower-case words that the markup says about it, such as class names or a field's name. Evidence for the
    recognisers of noise, and no part of the content."""


class Fact(NamedTuple):
    """Something true of the page that is not its text, such as a script that it loads or a product's price."""

    kind: str
    """Chooses the rule that judges it. Readers of other formats use `price`, `availability`, `metadata` and `bytes`."""
    key: str
    """Which one of its kind, in words that can be shown: a product's name, a header's name. It may be empty."""
    value: str
    region: str = "main"


@dataclass(frozen=True, slots=True)
class Document:
    kind: str
    """html, json, feed, pdf, csv, xml, text or binary."""
    blocks: tuple[Block, ...] = ()
    facts: tuple[Fact, ...] = ()
    links: tuple[str, ...] = ()
    """Every resolved URL that a crawler could follow, whatever the user's rules say."""
    scripts: tuple[str, ...] = ()
    canonical: str | None = None
    unmatched: tuple[str, ...] = ()
    """The `only` rules, as the user wrote them, that select nothing here."""
    selected: bool = False
    """An `only` rule chose the blocks, so none of them may be learned away."""

    def digest(self) -> str:
        parts = [self.kind, *self.unmatched, *["\x1f".join(fact) for fact in self.facts]]
        parts += ["\x1f".join((block.text, block.key, *block.links)) for block in self.blocks]
        return hashlib.blake2b("\x1e".join(parts).encode(errors="replace"), digest_size=20).hexdigest()
