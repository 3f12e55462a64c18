"""What is said of a change where there is only one line: in an SMS, or a mail's subject?"""

import re
from collections.abc import Mapping

from sitewarden.alerts.outline import Entry
from sitewarden.excerpts import sides
from sitewarden.wording import cut

SHORTEST_EXCERPT = 12

_ORIGIN = re.compile(r"^\w+://[^/]*")
_SCHEME = re.compile(r"^https://(?=\S+$)")


def labelled(old: str, new: str, length: int) -> list[str]:
    labels = ("Was", "Now") if old and new else ("Removed", "Added")
    return [f"{label}: {text}" for label, text in zip(labels, sides(old, new, length), strict=True) if text]


def gist(start: str, entry: Entry, length: int, spelling: Mapping[int, str]) -> str:
    """The reason, and in what is left of `length` both texts, or else the part of the newer one that differs."""
    words = f"{start} {entry.reason}".translate(spelling)
    old, new = entry.texts
    if not (old or new):
        path = _ORIGIN.sub("", entry.page)
        return cut(f"{words} Page: {path}" if path else words, length, "...")
    old, new = _SCHEME.sub("", old), _SCHEME.sub("", new)
    if old and new:
        if len(both := " ".join([words, *labelled(old, new, length)]).translate(spelling)) <= length:
            return both
        lead = f"{words} Now: "
    else:
        lead = f"{words.removesuffix('.')}: "
    # The spelling may take more room than the text.
    for room in range(length - len(lead), SHORTEST_EXCERPT - 1, -1):
        was, now = sides(old, new, room)
        if len(longer := lead + (now or was).translate(spelling)) <= length:
            return longer
    return cut(words, length, "...")
