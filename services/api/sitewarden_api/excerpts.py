"""Which parts of a long difference are worth the room?"""

from typing import Literal, NamedTuple

from sitewarden.detect import word_diff


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


CONTEXT = 90


def difference(old: str | None, new: str | None, room: int | None = None) -> list[Piece]:
    """Whole, or in about `room` characters: the first edits, with a few words around each."""
    pieces = [Piece(*piece) for piece in word_diff(old or "", new or "")]
    if room is None or sum(len(piece.text) for piece in pieces) <= room:
        return pieces
    shown: list[Piece] = []
    left = room
    for number, (kind, text) in enumerate(pieces):
        # What was removed is never shown without what took its place.
        if left <= 0 and kind != "added":
            return [*shown, Piece("same", " …")]
        if kind != "same":
            text = text if len(text) <= room // 2 else f"{_start(text, room // 2)} …"
        elif len(text) > 2 * CONTEXT:
            start = f"{_start(text, CONTEXT)} " if number or len(pieces) == 1 else ""
            end = f" {_start(text[::-1], CONTEXT)[::-1]}" if number < len(pieces) - 1 else ""
            text = f"{start}…{end}"
        shown.append(Piece(kind, text))
        left -= len(text)
    return shown


def _start(text: str, length: int) -> str:
    """Cut at a space, if one is near."""
    space = text.rfind(" ", length - 20, length + 1)
    return text[: space if space > 0 else length]
