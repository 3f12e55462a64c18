"""Which words of a block were removed, and which added?"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from sitewarden.alerts.outline import cut, one_line

CONTEXT = 80
MAX_WORDS = 600
MAX_LENGTH = 1500

# Chinese, Japanese and Thai have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf" ?(?:[{_UNSPACED}]|[^ {_UNSPACED}]{{1,200}})")


@dataclass(frozen=True, slots=True)
class Piece:
    kind: Literal["same", "removed", "added"]
    text: str


def _shared(one: list[str], other: list[str]) -> int:
    differing = (place for place, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def _middles(old: str | None, new: str | None) -> tuple[str, list[str], list[str], str]:
    """The start that both share, the words of each after it, and the end that both share."""
    before, after = (_WORD.findall(f" {one_line(text)}") if text else [] for text in (old, new))
    start = _shared(before, after)
    head, before, after = before[:start], before[start:], after[start:]
    end = _shared(before[::-1], after[::-1])
    return "".join(head), before[: len(before) - end], after[: len(after) - end], "".join(before[len(before) - end :])


def _last(text: str, length: int) -> str:
    return text if len(text) <= length else "…" + text[-length:]


def excerpts(old: str | None, new: str | None, length: int) -> tuple[str, str]:
    """Of each side, the part around its first difference from the other."""
    head, before, after, tail = _middles(old, new)
    sides = ["".join(words) + tail for words in (before, after)]
    lead = _last(head, max(length // 4, length - max(map(len, sides))))
    return cut((lead + sides[0]).strip(), length), cut((lead + sides[1]).strip(), length)


def word_diff(old: str | None, new: str | None) -> list[Piece]:
    head, before, after, tail = _middles(old, new)
    pieces = [Piece("same", _last(head, CONTEXT))]
    matcher = SequenceMatcher(None, before[:MAX_WORDS], after[:MAX_WORDS], autojunk=False)
    # The few words that unrelated texts share would only chop them up.
    edits = matcher.get_opcodes() if matcher.ratio() >= 0.4 else [("replace", 0, MAX_WORDS, 0, MAX_WORDS)]
    room = MAX_LENGTH
    for tag, old_start, old_end, new_start, new_end in edits:
        removed, added = "".join(before[old_start:old_end]), "".join(after[new_start:new_end])
        if room <= 0:
            break
        if tag == "equal":
            same = added if len(added) <= 2 * CONTEXT else added[:CONTEXT] + _last(added, CONTEXT)
            more = [Piece("same", same)]
        else:
            more = [Piece("removed", cut(removed, MAX_LENGTH // 2)), Piece("added", cut(added, MAX_LENGTH // 2))]
        pieces += more
        room -= sum(len(piece.text) for piece in more)
    whole = room > 0 and max(len(before), len(after)) <= MAX_WORDS
    pieces.append(Piece("same", cut(tail, CONTEXT) if whole else " …"))
    return [piece for piece in pieces if piece.text]
