"""Which words differ between two texts, also in scripts that have no spaces?"""

import re
from typing import Literal

from sitewarden.detect.sequences import Gap, gaps

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u2fdf\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
COMBINING = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0971-\u09e3\u0a01-\u0dff\u200c\u200d"
_THAI_MARKS = "\u0e31\u0e34-\u0e3a\u0e47-\u0e4e"
_WORD = re.compile(rf"[{UNSPACED}][{_THAI_MARKS}]*|\d+(?:[.,:]\d+)+|(?:[^\W{UNSPACED}]|[{COMBINING}])+|\s+|.", re.S)

Kind = Literal["same", "removed", "added"]


def split_words(text: str) -> list[str]:
    """Words, numbers, spaces and signs, which join to the text again. Without spaces, each letter is a word."""
    return _WORD.findall(text)


def word_diff(old: str, new: str) -> list[tuple[Kind, str]]:
    """The pieces of both texts in reading order. Those not `added` join to `old`, those not `removed` to `new`."""
    before, after = split_words(old), split_words(new)
    joined: list[Gap] = []
    for gap in gaps(before, after):
        # A lone space between two changed words is no common ground.
        if joined and "".join(before[joined[-1].old.stop : gap.old.start]).isspace():
            last = joined.pop()
            gap = Gap(range(last.old.start, gap.old.stop), range(last.new.start, gap.new.stop))
        joined.append(gap)
    pieces: list[tuple[Kind, str]] = []
    at = 0
    for gone, come in joined:
        pieces.append(("same", "".join(before[at : gone.start])))
        pieces.append(("removed", "".join(before[gone.start : gone.stop])))
        pieces.append(("added", "".join(after[come.start : come.stop])))
        at = gone.stop
    pieces.append(("same", "".join(before[at:])))
    return [piece for piece in pieces if piece[1]]
