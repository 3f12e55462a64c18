"""What does a plug-in for a content type get, and what does it give back?"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol


class Source(Protocol):
    """A body that is not HTML."""

    @property
    def url(self) -> str:
        """Empty for a saved file of unknown origin."""

    @property
    def media_type(self) -> str:
        """In lower case and without parameters; empty if the server named none."""

    @property
    def data(self) -> bytes: ...

    @property
    def text(self) -> str:
        """Decoded as a browser would."""


@dataclass(frozen=True, slots=True)
class Item:
    """The unit that is compared, and shown whole when it changes."""

    text: str
    key: str = ""
    """Items with the same key are compared with each other wherever they stand. Without one, order counts."""
    links: tuple[str, ...] = ()
    """A crawl follows them, and a changed one is reported. They may be relative."""


Reader = Callable[[Source], Iterable[Item] | None]
"""Returns None to leave a body to the built-in readers, and raises `Unreadable` for one that is damaged."""
