"""What does the index keep of a page? Enough to show it, and to index it again without reading it again."""

from typing import NamedTuple, Self

import zstandard


class Outline(NamedTuple):
    """Each has a line for each item."""

    headings: str = ""
    terms: str = ""
    """Those that the page defines, and the ids of its parts."""
    stressed: str = ""
    body: str = ""
    """Its own text, without navigation and lists of links."""

    def pack(self) -> bytes:
        return zstandard.compress("\0".join(part.replace("\0", " ") for part in self).encode(), 1)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls(*zstandard.decompress(packed).decode().split("\0"))


class Content(NamedTuple):
    title: str
    lead: str
    """The snippet for a search that matches nothing in its text."""
    digest: str
    """Of its title and main text."""
    outline: bytes
    passages: bytes
    """All its text, its own first."""
    noindex: bool = False
