"""How is the detector asked from another process? With all that it needs, and without sending any body back."""

from dataclasses import replace
from typing import NamedTuple

from sitewarden.detect import Capture, Evidence, SecondLook, Verdict, examine


class Look(NamedTuple):
    second: Capture | None


class Judgement(NamedTuple):
    bare: Verdict
    roles: tuple[int, ...]
    """Which of the captures that were given are its baseline, its last seen and its pending one."""

    def verdict(self, evidence: Evidence, look: Look | None) -> Verdict:
        baseline, last_seen, pending = (_given(evidence, look)[role] for role in self.roles)
        return replace(self.bare, baseline=baseline, last_seen=last_seen, pending=pending)


def judge(evidence: Evidence, look: Look | None) -> Judgement | None:
    """None asks to be called again, with a second look at the page."""
    verdict = examine(evidence)
    if isinstance(verdict, SecondLook):
        if look is None:
            return None
        verdict = verdict.conclude(look.second)
    given = list(map(id, _given(evidence, look)))
    roles = tuple(given.index(id(kept)) for kept in (verdict.baseline, verdict.last_seen, verdict.pending))
    return Judgement(replace(verdict, baseline=None, last_seen=None, pending=None), roles)


def _given(evidence: Evidence, look: Look | None) -> tuple[Capture | None, ...]:
    return None, evidence.fresh, evidence.baseline, evidence.last_seen, evidence.pending, look.second if look else None
