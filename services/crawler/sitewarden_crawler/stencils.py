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
_NAMES_A_TOKEN = rb"""(?=[^<>]{0,3000}?\sname=["'][^"'<>]{0,50}?(?i:[cx]srf|token|nonce|form_?key))"""
# Apart, and in lower case only: a pattern that starts with fixed text is found twenty times as fast.
_PLACES = (
    re.compile(rb"<!--(?P<comment>%b)(?=-->)" % _COMMENT),
    re.compile(rb""" nonce=["'](?P<token>%b)(?=["'])""" % _TOKEN),
    re.compile(rb"""<meta%b[^<>]{0,3000}?\scontent=["'](?P<token>%b)(?=["'])""" % (_NAMES_A_TOKEN, _TOKEN)),
    re.compile(rb"""<input%b[^<>]{0,3000}?\svalue=["'](?P<token>%b)(?=["'])""" % (_NAMES_A_TOKEN, _TOKEN)),
)
_FILLINGS = {True: re.compile(_COMMENT), False: re.compile(_TOKEN)}


def cut(old: bytes, new: bytes) -> Stencil | None:
    """From two bodies with one document. None unless they differ only in such places."""
    pairs = (pair for place in _PLACES for pair in zip(place.finditer(old), place.finditer(new), strict=False))
    moved = sorted((now.span(1), now.lastgroup == "comment") for was, now in pairs if was[1] != now[1])
    holes, at = list[Hole](), 0
    for (start, end), is_comment in moved:
        holes.append(Hole(start - at, is_comment))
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
