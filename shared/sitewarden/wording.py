"""How are a number, a time, a long text and a stranger's text put into a line for people?"""

import unicodedata
from datetime import UTC, datetime

# Persian and the scripts of India are misspelt without them.
_JOINERS = "\u200c\u200d"


def one_line(text: str) -> str:
    """Without the characters that break a line, steer a terminal or turn the direction of writing."""
    spaced = " ".join(text.split())
    if spaced.isprintable():
        return spaced
    return "".join(char for char in spaced if char in _JOINERS or unicodedata.category(char) not in ("Cc", "Cf", "Cs"))


def cut(text: str, length: int, mark: str = "…") -> str:
    return text if len(text) <= length else text[: max(0, length - len(mark))].rstrip() + mark


def moment(when: datetime) -> str:
    utc = when.astimezone(UTC)
    return f"{utc.day} {utc:%b %Y, %H:%M} UTC"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
