"""Has only a token moved, where the detector has seen one move before to no effect? Then the page need not be read.

A stencil is a page's bytes with holes. A hole is cut only where the markup says comment, nonce or CSRF token, and only
after the detector found the same document on both sides of a move there. What fills it cannot open or close anything.
"""

import re
from collections.abc import Sequence
from hashlib import sha256

from sitewarden.crawldb.records import Hole, Stencil

MAX_HOLES = 200

_COMMENT = rb"(?:[\w .,:/+=\n]|-(?!->)){0,500}+"
_TOKEN = rb"[\w+/=.:-]{8,2000}+"
_NAMES_A_TOKEN = rb"""(?=[^<>]{0,3000}?\sname=["'][^"'<>]{0,50}?(?:[cx]srf|token|nonce|form_?key))"""
_PLACES = re.compile(
    rb"<!--(?P<comment>%b)(?=-->)" % _COMMENT
    + rb"""|(?:\snonce|<(?:meta|input)%b[^<>]{0,3000}?\s(?:content|value))=["'](?P<token>%b)(?=["'])"""
    % (_NAMES_A_TOKEN, _TOKEN),
    re.IGNORECASE,
)
_FILLINGS = {True: re.compile(_COMMENT), False: re.compile(_TOKEN)}


def cut(old: bytes, new: bytes) -> Stencil | None:
    """From two bodies with one document. None unless they differ only in such places."""
    holes, at = list[Hole](), 0
    for was, now in zip(_PLACES.finditer(old), _PLACES.finditer(new), strict=False):
        if was[0] != now[0]:
            start, end = now.span(now.lastgroup or 0)
            holes.append(Hole(start - at, now.lastgroup == "comment"))
            at = end
    if not 0 < len(holes) <= MAX_HOLES or not (digest := _digest_around(holes, new)):
        return None
    stencil = Stencil(holes=tuple(holes), digest=digest)
    return stencil if fits(stencil, old) else None


def fits(stencil: Stencil, body: bytes) -> bool:
    return _digest_around(stencil.holes, body) == stencil.digest


def _digest_around(holes: Sequence[Hole], body: bytes) -> str | None:
    digest, view, at = sha256(), memoryview(body), 0
    for gap, is_comment in holes:
        digest.update(view[at : at + gap])
        if at + gap > len(body) or not (filling := _FILLINGS[is_comment].match(body, at + gap)):
            return None
        at = filling.end()
    digest.update(view[at:])
    return digest.hexdigest()
