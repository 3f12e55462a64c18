"""Where in two stored captures is a recorded change to be seen again?"""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from rapidfuzz import fuzz

from sitewarden.detect import Capture, Finding, Rules, word_diff
from sitewarden.detect.comparison import Comparison, compare_content
from sitewarden.detect.document import Document
from sitewarden.detect.grading import Change
from sitewarden.detect.memory import load
from sitewarden.detect.reading import read
from sitewarden.detect.second_look import value_of
from sitewarden.severity import Severity

EXACT = 1000
LEAST_LIKENESS = 70

Pair = tuple[Capture, Capture]


@dataclass(frozen=True, slots=True)
class Compared:
    documents: tuple[Document, Document]
    comparison: Comparison


@dataclass(frozen=True, slots=True)
class Case:
    captures: Pair
    rules: Rules
    compared: Compared
    changes: Sequence[Change]
    """The blocks that the recorded change speaks of."""


def compared(captures: Pair, rules: Rules) -> Compared:
    old, new = (read(capture, rules) for capture in captures)
    return Compared((old, new), compare_content(old, new, captures[1].url, (captures[0].date, captures[1].date)))


def find_case(found: Finding, pairs: Sequence[Pair], rules: Rules, memory: str) -> Case | None:
    """Noise takes no snapshot, so its slot with other values will do, or else a copy with its old text."""
    slots = load(memory).slots
    named = [slot for slot in slots if slot.id in found.reason]
    followed = {slot.value for slot in named or slots if slot.state != "watched" and slot.region == found.region}
    best: tuple[float, Case] | None = None
    for captures in chain(pairs, _made_up(found, pairs)):
        result = compared(captures, rules)
        score, changes = _likest(found, result.comparison, followed if "fetch" in found.reason or named else set())
        if changes and (best is None or score > best[0]):
            best = score, Case(captures, rules, result, changes)
        if score >= EXACT:
            break
    return best and best[1]


def plain_texts(found: Finding) -> tuple[str, str] | None:
    """Those of an edit, unless they have been joined by links or remarks."""
    if found.old and found.new and not re.search(r" \(\w+:\S.*\)$|^\[hidden\]|\n", found.new):
        return (found.old, found.new) if found.type != "text_moved" and not found.old.startswith("[hidden]") else None
    return None


def _made_up(found: Finding, pairs: Sequence[Pair]) -> Iterator[Pair]:
    if found.severity is not Severity.INFO:
        # Over the longer time between two snapshots, an edit may look like the work of a clock.
        yield from ((replace(old, date=new.date), new) for old, new in pairs[:1])
    if not (found.old and found.new):
        return
    pieces = word_diff(found.old, found.new)
    edited = [at for at, (kind, _) in enumerate(pieces) if kind != "same"] or [0]
    middle = [
        "".join(text for kind, text in pieces[edited[0] : edited[-1] + 1] if kind != k) for k in ("added", "removed")
    ]
    for texts in ((found.old, found.new), middle):
        was, now = (html.escape(text, quote=False).encode() for text in texts)
        for capture in (capture for pair in pairs[:1] for capture in pair[::-1]):
            if now and now in capture.body:
                yield replace(capture, body=capture.body.replace(now, was)), capture
            elif was and was in capture.body:
                yield capture, replace(capture, body=capture.body.replace(was, now))


def _likest(found: Finding, comparison: Comparison, followed: set[str]) -> tuple[float, list[Change]]:
    pool = [(each.finding, each.change) for each in comparison.differences]
    if found.severity is Severity.INFO:
        pool += _excused(comparison)
    lines = [set((text or "").split("\n")) for text in (found.old, found.new)]
    if exact := [change for seen, change in pool if _is_part(seen, change, found, lines)]:
        return EXACT, exact

    def likeness(seen: Finding, change: Change) -> float:
        sides = [_likeness(one, other) for one, other in ((seen.old, found.old), (seen.new, found.new))]
        is_followed = not followed.isdisjoint(map(value_of, filter(None, change)))
        is_same_noise = found.severity is Severity.INFO and (seen.reason, seen.region) == (found.reason, found.region)
        return (max(sides) * 3 + min(sides)) / 4 + LEAST_LIKENESS * (is_followed or is_same_noise)

    score, change = max(((likeness(*each), each[1]) for each in pool), key=lambda each: each[0], default=(0, None))
    # A copy with the old text has the new links, so an edit that truly ends in the alert's text shows more.
    ending = [each for _, each in pool if each.old and each.new and each.new.text == found.new]
    if len(ending) == 1 and found.severity is not Severity.INFO:
        return EXACT, ending
    return (score, [change]) if change and score >= LEAST_LIKENESS else (0, [])


def _excused(comparison: Comparison) -> Iterator[tuple[Finding, Change]]:
    for note in comparison.noise.values():
        if note.type == "text_moved":
            moved = set((note.new or "").split("\n"))
            yield from ((note, Change(block, block)) for block in comparison.new if block.text in moved)
            continue
        for change in comparison.excused:
            sides = zip((note.old, note.new), change, strict=True)
            if all(text == b.text or (text or "").startswith(f"{b.text} (") if b else not text for text, b in sides):
                yield note, change


def _is_part(seen: Finding, change: Change, found: Finding, lines: list[set[str]]) -> bool:
    """Neighbours that came, went or moved together were recorded as one change, with a line for each."""
    if (seen.old, seen.new) == (found.old, found.new):
        return True
    if found.type == "text_moved":
        return seen.type == found.type and (change.block.text in lines[1] or seen.new in lines[1])
    is_lone = (seen.old is None, seen.new is None) == (found.old is None, found.new is None) and None in change
    return is_lone and change.block.text in lines[0] | lines[1]


def _likeness(one: str | None, other: str | None) -> float:
    if not (one and other):
        return 0
    one, other = one[:1000], other[:1000]
    return (fuzz.ratio(one, other) + 4 * fuzz.ratio(re.sub(r"\d+", "0", one), re.sub(r"\d+", "0", other))) / 5
