"""Which parts of a long difference are worth the room? Alerts, the inbox and the terminal all show these."""

import re
from typing import Literal, NamedTuple

from rapidfuzz.distance import Prefix

from sitewarden.detect import word_diff

CONTEXT = 90
LEAST_SHARED = 0.4

_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
# It is matched backwards. A longer run is no word, but a token or a script without spaces.
_WORD_START = re.compile(r"^[\w.,]{1,12}(?![\w.,])")


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def are_addresses(old: str | None, new: str | None) -> bool:
    """Two addresses that are woven into one line can be read as neither, so each needs a line of its own."""
    return all(text and _ADDRESS.fullmatch(text) for text in (old, new))


def difference(old: str | None, new: str | None, room: int | None = None) -> list[Piece]:
    """Whole, or in about `room` characters: the first edits, with a few words around each."""
    pieces = _unchopped([Piece(*piece) for piece in word_diff(old or "", new or "")])
    if room is None or sum(len(piece.text) for piece in pieces) <= room:
        return pieces
    shown: list[Piece] = []
    left = room
    for kind, text in in_context(pieces):
        # What was removed is never shown without what took its place.
        if left <= 0 and kind != "added":
            return [*shown, Piece("same", " …")]
        if kind != "same" and len(text) > room // 2:
            text = f"{_start(text, room // 2)} …"
        shown.append(Piece(kind, text))
        left -= len(text)
    return shown


def in_context(pieces: list[Piece]) -> list[Piece]:
    """Every edit, and of a long stretch without one only the words beside them."""
    shown = []
    for number, (kind, text) in enumerate(pieces):
        if kind == "same" and len(text) > 2 * CONTEXT:
            start = f"{_start(text, CONTEXT)} " if number or len(pieces) == 1 else ""
            end = f" {_end(text, CONTEXT)}" if number < len(pieces) - 1 else ""
            text = f"{start}…{end}"
        shown.append(Piece(kind, text))
    return shown


def sides(old: str, new: str, length: int) -> tuple[str, str]:
    """Of each text, at most `length` characters around its first difference from the other."""
    shared = _WORD_START.sub("", old[: Prefix.similarity(old, new)][::-1])[::-1]

    def side(text: str) -> str:
        if len(text) <= length:
            return text
        rest = text[len(shared) :]
        room = max(length // 3, length - len(rest))
        text = (shared if len(shared) <= room else f"…{_end(shared, room - 1)}") + rest
        return text if len(text) <= length else f"{_start(text, length - 1, keep=len(text) - len(rest) + 1)}…"

    return side(old), side(new)


def _unchopped(pieces: list[Piece]) -> list[Piece]:
    """The few words that unrelated texts share would only chop them up."""
    kinds = [piece.kind for piece in pieces]
    if min(kinds.count("removed"), kinds.count("added")) < 2:
        return pieces
    edits = [number for number, kind in enumerate(kinds) if kind != "same"]
    middle = pieces[edits[0] : edits[-1] + 1]
    old, new = ("".join(text for kind, text in middle if kind != other) for other in ("added", "removed"))
    if sum(len(text) for kind, text in middle if kind == "same") >= LEAST_SHARED * min(len(old), len(new)):
        return pieces
    return [*pieces[: edits[0]], Piece("removed", old), Piece("added", new), *pieces[edits[-1] + 1 :]]


def _start(text: str, length: int, keep: int = 1) -> str:
    """Cut at a space, if one is near and leaves at least `keep` characters."""
    space = text.rfind(" ", max(keep, length - 20), length + 1)
    return text[: space if space > 0 else length]


def _end(text: str, length: int) -> str:
    return _start(text[::-1], length)[::-1]
