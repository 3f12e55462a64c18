"""Which words does a text have, however they are spelt? Case, accents, punctuation and look-alikes make no odds."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

# Scripts without spaces, of which each sign is taken by itself: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
SIGN_WEIGHT = 0.5
"""Such a sign says about half as much as a word."""

_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_IS_GREEK = re.compile("[\u0370-\u03ff]+")
_APOSTROPHES = "'’ʼ"
# A capital and its small letter can resemble two different Latin letters, so these go before the case does.
_GREEK_CAPITALS = str.maketrans("ΗΜΝΥ", "HMNY")
_SHAPES = {
    "a": "аαɑ",
    "b": "вβьʙ",
    "c": "сϲᴄ",
    "d": "ԁᴅ",
    "e": "еεᴇ",
    "g": "ɡց",
    "h": "нһհʜ",
    "j": "јϳȷ",
    "k": "кκᴋ",
    "l": "i1іӏιıɩɪǀ",
    "m": "мᴍ",
    "n": "ηոɴ",
    "o": "0оοօᴏ",
    "p": "рρᴘ",
    "q": "ԛ",
    "s": "ѕꜱ",
    "t": "тτᴛ",
    "u": "υսᴜ",
    "v": "νѵᴠ",
    "w": "ԝѡᴡ",
    "x": "хχ",
    "y": "уүγʏ",
    "z": "ζᴢ",
}
_ONE_SHAPE = {ord(sign): letter for letter, signs in _SHAPES.items() for sign in signs}
_ONE_SHAPE |= {katakana: chr(katakana - 0x60) for katakana in range(0x30A1, 0x30F7)}


class Words(NamedTuple):
    hashes: NDArray[np.uint32]
    """The lowest bit is set for a sign of a script without spaces."""
    spans: list[tuple[int, int]]


@cache
def _word() -> re.Pattern[str]:
    """Accents, and signs that cannot be seen, do not end a word."""
    codes = (*range(0xAD, 0x3100), *range(0xFE00, 0xFF00))
    silent = "".join(sign for sign in map(chr, codes) if unicodedata.category(sign) in ("Mn", "Mc", "Me", "Cf"))
    letters = rf"[^\W_{_UNSPACED}]+"
    return re.compile(rf"{letters}(?:[{silent}]+(?:{letters})?|[{_APOSTROPHES}]{letters})*+|[^\W_]")


@lru_cache(maxsize=65_536)
def _hash(word: str) -> int | None:
    plain = "".join([sign for sign in unicodedata.normalize("NFKD", word) if sign.isalnum() and sign != "ʼ"])
    if not _IS_GREEK.fullmatch(plain):
        plain = plain.translate(_GREEK_CAPITALS)
    folded = plain.casefold().translate(_ONE_SHAPE)
    return crc32(folded.encode()) & ~1 | bool(_IS_UNSPACED.match(word)) if folded else None


def words_of(text: str) -> Words:
    hashes, spans = [], []
    for found in _word().finditer(text):
        if (number := _hash(found[0][:60])) is not None:
            hashes.append(number)
            spans.append(found.span())
    return Words(np.array(hashes, np.uint32), spans)


def weights(hashes: NDArray[np.uint32]) -> NDArray[np.float64]:
    """How much of a word each is."""
    return np.where(hashes & 1, SIGN_WEIGHT, 1.0)
