"""What does an alert look like in a chat or an SMS?

Services read markup even in what they call plain text, each its own. So text from pages is not escaped for one of
them: it loses the characters that any of them would act on.
"""

import re
from collections.abc import Callable

from sitewarden.alerts.gist import gist, labelled
from sitewarden.alerts.outline import Entry, Outline
from sitewarden.wording import cut

_LOOK_ALIKES = str.maketrans("<>[]*`~|\\", "‹›［］∗ˋ∼∣⧵")
# An underscore within a word is no markup.
_LOOSE_UNDERSCORE = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
# A mention, an entity, a template and a formula, which a space of no width breaks.
_OPENER = re.compile(r"[@＠]|&(?=#?\w+;)|\{(?=\{)|\$(?=\$)")
# One character from outside the basic GSM alphabet could double the price of an SMS.
_FOR_SMS = str.maketrans(
    dict(zip("<>[]{}“”‘’`^–—*_~|\\", "()()()\"\"''''--x--//", strict=True))
    | {"@": "(at)", "＠": "(at)", "…": "...", "€": "EUR"}
)


def _inert(text: str) -> str:
    return _OPENER.sub("\\g<0>\u200b", _LOOSE_UNDERSCORE.sub("ˍ", text.translate(_LOOK_ALIKES)))


def chat_title(outline: Outline) -> str:
    return _inert(outline.headline)


def _paragraph(entry: Entry, length: int) -> str:
    """Every line starts with our own words or a URL, so none is a heading, a quotation or a command."""
    lines = [
        f"{entry.change.severity.upper()}: {_inert(cut(entry.reason, length))}",
        *map(_inert, labelled(*entry.texts, length)),
        entry.opinion and _inert(cut(entry.opinion, length)),
        entry.page and f"Page: {entry.page if len(entry.page) <= length else _inert(entry.host)}{entry.other_pages}",
        entry.when and f"Seen: {entry.when}",
        entry.link,
    ]
    return "\n".join(filter(None, lines))


def chat_text(outline: Outline, fits: Callable[[str], bool]) -> str | None:
    """As many whole changes as fit, or None if not even a brief form of the first does."""

    def joined(paragraphs: list[str]) -> str:
        rest = outline.beyond(len(paragraphs))
        return "\n\n".join([*paragraphs, f"{rest} {outline.inbox or ''}".rstrip()] if rest else paragraphs)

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
    end = f" (+{outline.total - 1} more)" if outline.total > 1 else ""
    if entry.link and length - len(end) - len(entry.link) > 50:
        end += f" {entry.link}"
    words = gist(f"{outline.severity.upper()} {entry.host}:", entry, length - len(end), _FOR_SMS)
    return words + end
