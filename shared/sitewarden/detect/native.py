"""Is the accelerator there, and can it read the trees of this selectolax?

It is compiled from `c/` at install where there is a compiler. Without it the same documents are made in Python.
"""

import os

import selectolax
from selectolax import lexbor

try:
    from sitewarden.detect import _accelerator as accelerator
except ImportError:
    _IS_BUILT = False
else:
    _IS_BUILT = True

__all__ = ["ENABLED", "accelerator"]

_KNOWN_SELECTOLAX = "1."
_WORDS = "words of a length that no other field of a node would hold"


def _fits() -> bool:
    if not _IS_BUILT or not selectolax.__version__.startswith(_KNOWN_SELECTOLAX):
        return False
    parent = lexbor.LexborHTMLParser(f"<p>{_WORDS}<br>").css_first("p")
    if parent is None or (text := parent.first_child) is None or (last := text.next) is None:
        return False
    return accelerator.bind(os.fsencode(lexbor.__file__), parent, text, last, _WORDS)


ENABLED = _fits()
