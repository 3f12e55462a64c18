"""What is left of a body when all that changes nothing for a visitor is taken out?"""

import hashlib
import re
from dataclasses import dataclass
from typing import NamedTuple, Optional

from sitewarden.detect import native
from sitewarden.detect.decoding import normal_form

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff]")


def tidy(text: str) -> str:
    """Text as a reader sees it: one normal form, single spaces, and no invisible or unstorable characters."""
    text = text.strip()
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
        if not text.isprintable():
            text = " ".join(_INVISIBLE.sub("", text).split())
    return text if text.isascii() else normal_form(text)


Element = tuple[Optional["Element"], str, str]
"""An HTML element that holds blocks: its parent, tag and class. Two are the same element only by identity."""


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
    element: Element | None = None
    marked: tuple[tuple[str, str], ...] = ()
    """Context that holds for a part of the text only: the words, and that part. Also the marks of `claims`."""
    hidden: bool = False

    @property
    def tag(self) -> str:
        return self.element[1] if self.element else ""


class Fact(NamedTuple):
    """Something true of the page that is not its text, such as a script that it loads or a product's price."""

    kind: str
    """Chooses the rule that judges it. Readers of other formats use `price`, `availability`, `metadata` and `bytes`."""
    key: str
    """Which one of its kind, in words that can be shown: a product's name, a header's name. It may be empty."""
    value: str
    region: str = "main"
    context: str = ""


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

    nofollow: bool = False
    language: str = ""
    """What the page says that it is written in."""
    mute: tuple[str, ...] = ()
    matters: tuple[str, ...] = ()
    """The rules of these two kinds that it was read under."""

    def digest(self, *, without: tuple[str, ...] = ()) -> str:
        """The hash of the content, leaving out the facts of some kinds."""
        parts = [self.kind, *self.unmatched]
        parts += [f"{fact.kind}\x1f{fact.key}\x1f{fact.value}" for fact in self.facts if fact.kind not in without]
        digest = hashlib.sha256("\x1e".join([*parts, ""]).encode(errors="replace"))
        digest.update(_spelled(self.blocks))
        return digest.hexdigest()

    def visible_text(self, regions: frozenset[str]) -> bytes:
        """A line of UTF-8 for each block that can be seen in the regions."""
        if native.ENABLED:
            return native.accelerator.visible_text(tuple(self.blocks), regions)
        return "\n".join([b.text for b in self.blocks if b.region in regions and not b.hidden]).encode(errors="replace")


def _spelled(blocks: tuple[Block, ...]) -> bytes:
    if native.ENABLED:
        return native.accelerator.spell_blocks(tuple(blocks))
    fields = [(b.text, b.key, *b.links, "\x1d" if b.hidden else "\x1e") for b in blocks]
    return "".join(map("\x1f".join, fields)).encode(errors="replace")
