"""What does an alert look like in a chat or an SMS?

Services read markup even in what they call plain text, each its own. So text from pages is not escaped for one of
them: it loses the characters that any of them would act on.
"""

import re
from collections.abc import Callable

from sitewarden.alerts.outline import Entry, Outline, count, cut
from sitewarden.alerts.words import excerpts

_LOOK_ALIKES = str.maketrans("<>[]*`~|\\", "‹›［］∗ˋ∼∣⧵")
# An underscore within a word is no markup.
_LOOSE_UNDERSCORE = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
# A mention, an entity, a template and a formula, which a space of no width breaks.
_OPENER = re.compile(r"[@＠]|&(?=#?\w+;)|\{(?=\{)|\$(?=\$)")
# One character from outside the GSM alphabet would double the price of an SMS.
_FOR_SMS = str.maketrans(
    dict(zip("<>[]{}“”‘’`–—*_~|\\", "()()()\"\"'''--x--//", strict=True)) | {"@": "(at)", "＠": "(at)", "…": "..."}
)


def _inert(text: str) -> str:
    return _OPENER.sub("\\g<0>\u200b", _LOOSE_UNDERSCORE.sub("ˍ", text.translate(_LOOK_ALIKES)))


def chat_title(outline: Outline) -> str:
    return _inert(outline.headline)


def _paragraph(entry: Entry, length: int) -> str:
    """Every line starts with our own words or a URL, so none is a heading, a quotation or a command."""
    old, new = excerpts(entry.change.old, entry.change.new, length)
    lines = [
        f"{entry.change.severity.upper()}: {_inert(cut(entry.reason, length))}",
        old and f"Was: {_inert(old)}",
        new and f"Now: {_inert(new)}",
        entry.opinion and _inert(cut(entry.opinion, length)),
        entry.page and f"Page: {entry.page if len(entry.page) <= length else _inert(entry.host)}{entry.other_pages}",
        entry.link,
    ]
    return "\n".join(filter(None, lines))


def chat_text(outline: Outline, fits: Callable[[str], bool]) -> str | None:
    """As many whole changes as fit, or None if not even a brief form of the first does."""

    def joined(paragraphs: list[str]) -> str:
        left = outline.total - len(paragraphs)
        return "\n\n".join([*paragraphs, f"And {count(left, 'more change')}."] if left else paragraphs)

    for length in (300, 150, 60):
        paragraphs: list[str] = []
        for entry in outline.entries:
            if not fits(joined(longer := [*paragraphs, _paragraph(entry, length)])):
                break
            paragraphs = longer
        if paragraphs:
            return joined(paragraphs)
    return None


def sms_text(outline: Outline, length: int) -> str:
    """The most severe change, how many more there are, and a link if it leaves room for some words."""
    if not outline.entries:
        return outline.headline.translate(_FOR_SMS)[:length]
    entry = outline.entries[0]
    _, new = excerpts(entry.change.old, entry.change.new, 60)
    words = f"{outline.severity.upper()} {entry.host}: {entry.reason}".translate(_FOR_SMS)
    end = f" (+{outline.total - 1} more)" if outline.total > 1 else ""
    if entry.link and length - len(end) - len(entry.link) > 50:
        end += f" {entry.link}"
    if new and len(longer := f"{words} Now: {new.translate(_FOR_SMS)}") <= length - len(end):
        words = longer
    return cut(words, length - len(end), "...") + end
