"""Where does a user's text or regular expression match, and at what bounded cost?"""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from sitewarden.detect.document import tidy
from sitewarden.detect.model import Unreadable
from sitewarden.errors import InvalidInput

if TYPE_CHECKING:
    from re2 import _Regexp

MAX_PROGRAM_SIZE = 5_000
MAX_STEPS = 1_000_000_000
_STEPS_PER_SEARCH = 500  # The trip through Python, in the time of RE2's slowest steps.


class Budget:
    """The work that the user's rules may still do on one page.

    One RE2 search is linear, but finding every match takes a search for each, and each may read to the block's end.
    """

    def __init__(self) -> None:
        self._left = MAX_STEPS

    def spend(self, steps: int, rule: str) -> None:
        self._left -= steps
        if self._left < 0:
            raise Unreadable(f"the rule {rule!r} takes too much work on this page; simplify it, or select less")


@dataclass(frozen=True, slots=True)
class Phrase:
    """`text:`, which is found whatever its case and spacing."""

    source: str
    folded: str

    def found_in(self, text: str, budget: Budget) -> bool:
        return self.folded in text.casefold()


@dataclass(frozen=True, slots=True)
class Expression:
    """`regex:`, in RE2's syntax."""

    source: str
    compiled: "_Regexp[str]"
    width: int
    """At most this many states of the automaton are alive at one character."""

    def found_in(self, text: str, budget: Budget) -> bool:
        return next(self.spans(text, budget), None) is not None

    def spans(self, text: str, budget: Budget, group: int = 0) -> Iterator[tuple[int, int]]:
        """The matches that are not empty, or one group of each."""
        budget.spend(_STEPS_PER_SEARCH + len(text) * self.width, self.source)
        for match in self.compiled.finditer(text):
            start, end = match.span(group)
            if start < end:
                yield start, end
            budget.spend(_STEPS_PER_SEARCH + (len(text) - match.end()) * self.width, self.source)


Pattern = Phrase | Expression


@lru_cache(maxsize=256)
def parse_pattern(source: str) -> Pattern:
    """`regex:EXPRESSION`, or a phrase with or without `text:` before it."""
    if source.startswith("regex:"):
        return _expression(source)
    phrase = tidy(source.removeprefix("text:"))
    if not phrase:
        raise InvalidInput("the text to look for is empty")
    return Phrase(source, phrase.casefold())


def _expression(source: str) -> Expression:
    import re2

    expression = unicodedata.normalize("NFC", source.removeprefix("regex:").lstrip())
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 1 << 20
    try:
        compiled = re2.compile(expression, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise InvalidInput(f"{cause} (the syntax is RE2's, which has no back-references or look-around)") from None
    if compiled.programsize > MAX_PROGRAM_SIZE:
        raise InvalidInput("the expression is too large once its repeats are written out; use + in place of {n}")
    if compiled.search("") is not None:
        raise InvalidInput("the expression matches empty text, and so everywhere; use + in place of *")
    # A Unicode class makes a long program but holds one state. Only a counted repeat multiplies states.
    repeats = math.prod(max(int(count), 1) for count in re.findall(r"[{,]([0-9]+)(?=,?\})", expression))
    return Expression(source, compiled, min(compiled.programsize, len(expression) * repeats))
