"""Which alerts do further rules take from a pair of captures, and which do they add?"""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from sitewarden.detect import Finding, Rules, compare
from sitewarden.detect.by_type import by_type
from sitewarden.detect.comparison import compare_content
from sitewarden.detect.document import Block, Document
from sitewarden.review.cases import Pair, plain_texts
from sitewarden.severity import Severity

SAME_EDIT = 90


class Effects(NamedTuple):
    hidden: list[Finding]
    raised: list[Finding]
    kept: list[Finding]

    def hides(self, recorded: Finding) -> bool:
        """Of the alerts on the page, the one that is most like it must go."""
        likest = max([*self.kept, *self.hidden], key=lambda found: _likeness(recorded, found), default=None)
        return likest is not None and likest in self.hidden and _likeness(recorded, likest)[0] >= SAME_EDIT


def effects_on(pair: Pair, present: Rules, extended: Rules) -> Effects:
    without, with_them = (
        [f for f in compare(*pair, rules) if f.severity is not Severity.INFO] for rules in (present, extended)
    )
    gone, come = _only_in(without, with_them), _only_in(with_them, without)
    # An alert that has only lost a part of its text is still there.
    hidden = [found for found in gone if not any(_overlaps(found, other) for other in come)]
    return Effects(
        hidden,
        [found for found in come if found.matters or not any(_overlaps(found, other) for other in gone)],
        _only_in(without, hidden),
    )


def _only_in(some: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
    known = {(found.type, found.old, found.new) for found in others}
    return [found for found in some if (found.type, found.old, found.new) not in known]


def _overlaps(one: Finding, other: Finding) -> bool:
    sides = ((one.old, other.old), (one.new, other.new))
    return any(a and b and fuzz.token_set_ratio(a[:500], b[:500]) >= SAME_EDIT for a, b in sides)


def _likeness(recorded: Finding, found: Finding) -> tuple[float, float]:
    """The old side counts for less, being a snapshot's, which may be older than what the check compared with."""
    if recorded.type not in (found.type, "flapping"):
        return 0, 0
    sides = ((recorded.new, found.new), (recorded.old, found.old))
    new, old = (fuzz.ratio((one or "")[:2000], (other or "")[:2000]) for one, other in sides)
    return (new, old) if recorded.new else (old, new)


def is_turned(found: Finding, rules: Rules) -> bool:
    """Whether a rule for its type makes noise of an alert, or an alert of noise."""
    return by_type([found], rules)[0].severity is not found.severity


def would_alert(notes: Sequence[tuple[Finding, Rules]]) -> list[bool]:
    """Noise keeps no snapshot, so it is tried by its recorded text, of which a selector knows nothing."""
    return [_would_alert(*note) for note in notes]


def _would_alert(note: Finding, rules: Rules) -> bool:
    if is_turned(note, rules):
        return True
    if not (texts := plain_texts(note)):
        return False
    old, new = (Document("text", (Block(text, key="it"),), matters=rules.matters) for text in texts)
    return any(each.finding.matters for each in compare_content(old, new, "", (None, None)).differences)
