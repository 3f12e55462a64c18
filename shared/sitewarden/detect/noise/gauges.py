"""Which figures are a running machine's load, and move at every moment?"""

import re
from collections.abc import Iterator

from sitewarden.detect.noise.lexicon import fold
from sitewarden.detect.noise.pair import Excuse, Pair, differing

_READING = re.compile(r"(?<![\d.])\d+(?:\.\d+)?(?: ?[kmg]i?b\b)?", re.IGNORECASE)
_GAUGE = re.compile(r"\b(?:load|cpu|mem(?:ory)?|swap|read|write)\b")
_NAMED_GAUGE = re.compile(r"load averages?|(?:cpu|memory) usage")


def system_load(pair: Pair) -> Iterator[Excuse]:
    """A computer for sale has a CPU and memory too, so a table must also have a column that only a running one has."""
    heads = fold(" ".join(pair.columns))
    is_monitor = "cpu" in heads and re.search(r"\b(?:load|uptime|swap)\b", heads) is not None
    if pair.setting.is_subject or not (is_monitor or _NAMED_GAUGE.search(fold(pair.new[:80]))):
        return
    for old, new in differing(_READING, pair):
        column = pair.new.count("|", 0, new.start())
        if is_monitor and column < len(pair.columns):
            is_gauge = _GAUGE.search(fold(pair.columns[column])) is not None
        else:
            is_gauge = "." in new[0] and _NAMED_GAUGE.search(pair.clause(pair.new, new.span())) is not None
        if is_gauge:
            yield Excuse(old.span(), new.span())
