"""Which words does a text hold? Pages and queries are cut up here alike, so the index itself splits only at spaces."""

import re
import unicodedata

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
"""Scripts that do not set their words apart: each character counts as a word, and a run of them as a phrase."""
MAX_WORD_BYTES = 256

_MAX_REMEMBERED = 50_000
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\ufe00-\ufe0f]")
_STROKED = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ASCII = bytes(code if code > 127 or chr(code).isalnum() or chr(code) in "_\n" else 32 for code in range(256)).lower()


class _Letters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        category = unicodedata.category(character := chr(code))
        if category[0] in "LNM":
            parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
            plain = unicodedata.normalize("NFC", _ACCENTS.sub("", parts)).translate(_STROKED)
            letters = "".join(each if unicodedata.category(each)[0] in "LNM" else " " for each in plain)
        else:
            letters = "" if category == "Cf" else " "
        if len(self) < _MAX_REMEMBERED:
            self[code] = letters
        return letters


_LETTERS = _Letters()


def _plain(run: re.Match[str]) -> str:
    # Composed again, since narrow katakana have their voicing marks apart.
    return unicodedata.normalize("NFC", run[0].translate(_LETTERS))


def fold(text: str) -> str:
    """Without case, accents and variant forms. All but letters, digits, `_` and line ends becomes a space."""
    return (text if text.isascii() else _BEYOND_ASCII.sub(_plain, text)).encode().translate(_ASCII).decode()


def is_unspaced(folded: str) -> bool:
    return _UNSPACED_RUN.match(folded) is not None


def spaced(folded: str) -> str:
    """With spaces round each word, and round each part of a name such as `max_depth`."""
    if not folded.isascii():
        folded = _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", folded)
    return folded.replace("_", " ")


def words_of(text: str) -> list[str]:
    return spaced(fold(text)).split()


def indexed(text: str) -> str:
    """Its words in their order, and after them each name with `_` as a whole."""
    folded = fold(text)
    if "_" not in folded:
        return spaced(folded)
    apart = folded if folded.isascii() else _UNSPACED_RUN.sub(" ", folded)
    return " ".join([spaced(folded), *[word for word in apart.split() if "_" in word]])
