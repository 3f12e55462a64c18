"""Do two pages say nearly the same? A MinHash of their main text tells, without the pages."""

import re
from bisect import bisect_left
from hashlib import sha256
from struct import Struct
from zlib import crc32

from sitewarden.detect import native
from sitewarden.detect.document import Document

SAMPLES = 32
SAMPLES_TO_AGREE = 27
BANDS = 4
MIN_PHRASES = 16
"""With fewer, one phrase decides too much, so only the very same text counts."""
MAX_SHELL_TEXT = 60

_DIGEST = 24
_SAMPLE = 4
_BAND = 4 * _SAMPLE
_STARTS = range(0, 2**32, 2**32 // SAMPLES)
_PACK = Struct(f">{SAMPLES}H").pack
# 0x80 is in the UTF-8 of the Chinese and Japanese comma and stop. Where else it cuts, it cuts both pages alike.
_STOPS = b"\n.,;:!?|\x80"
_TO_LINES = bytes.maketrans(_STOPS, b"\n" * len(_STOPS))
_OWN_REGIONS = frozenset({"title", "main", "form"})
_ASKS_FOR_SCRIPTS = re.compile("javascript", re.IGNORECASE)


def signature_of(document: Document, url: str) -> str:
    """A digest of the text, and then its samples. Empty if it has no text."""
    text = document.visible_text(_OWN_REGIONS)
    # A page for what does not exist often repeats the address.
    if len(path := "/" + url.split("/", 3)[-1].partition("?")[0]) > 1:
        text = text.replace(path.encode(errors="replace"), b"")
    if not text:
        return ""
    digest = sha256(text).hexdigest()[:_DIGEST]
    hashes = native.accelerator.least_hashes(text, _STOPS) if native.ENABLED else []
    if len(hashes) < MIN_PHRASES:
        hashes = sorted(set(map(crc32, text.translate(_TO_LINES).split(b"\n"))))
    if len(hashes) < MIN_PHRASES:
        return digest
    # One sort serves all samples: each is the least hash after another point on the circle.
    return digest + _PACK(*[hashes[bisect_left(hashes, start) % len(hashes)] & 0xFFFF for start in _STARTS]).hex()


def bands(signature: str) -> list[str]:
    """Keys to look a page up by. Pages that are alike share one, nearly always."""
    starts = range(_DIGEST, len(signature), SAMPLES * _SAMPLE // BANDS)
    return [signature[:_DIGEST], *(signature[start : start + _BAND] for start in starts)] if signature else []


def same_text(one: str, other: str) -> bool:
    return bool(one) and one[:_DIGEST] == other[:_DIGEST]


def alike(one: str, other: str) -> bool:
    agreeing = sum(one[at : at + _SAMPLE] == other[at : at + _SAMPLE] for at in range(_DIGEST, len(one), _SAMPLE))
    return same_text(one, other) or agreeing >= SAMPLES_TO_AGREE


def is_shell(document: Document) -> bool:
    """Whether it has scripts, and next to nothing to read until they have run."""
    size = 0
    for block in document.blocks:
        if block.region == "main" and not block.hidden and not _ASKS_FOR_SCRIPTS.search(block.text):
            size += len(block.text)
            if size > MAX_SHELL_TEXT:
                return False
    has_code = bool(document.scripts) or any(fact.kind == "inline" for fact in document.facts)
    return has_code and (size == 0 or not document.links[1:])
