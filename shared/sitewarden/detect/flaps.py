"""Does a part of the page go back and forth between two values?

Its third move at successive checks is reported as flapping, and later ones are only noted. So that nothing is lost by
that, any other value is reported as usual, and so is the one on which it comes to rest.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sitewarden.detect.claim_forms import parse_claim
from sitewarden.detect.claims import Claims
from sitewarden.detect.document import Block
from sitewarden.detect.findings import excerpt, fingerprint
from sitewarden.detect.history import STILL_TO_LAPSE
from sitewarden.detect.memory import Flap, Memory
from sitewarden.detect.model import Finding, Rules
from sitewarden.detect.repeats import MAX_HELD_TEXT
from sitewarden.severity import Severity

MAX_FOLLOWED = 20
_NOTHING = fingerprint("")


def unless_flapping(
    memory: Memory, findings: Sequence[Finding], notes: Sequence[Finding], blocks: Sequence[Block], now: datetime | None
) -> list[Finding]:
    """`notes` are the moves that a slot's history has already excused. What is `high` or worse is never touched."""
    check = _Check(memory.flaps, blocks, now.timestamp() if now else 0)
    told = [
        check.moved(found)
        if found.severity in (Severity.LOW, Severity.MEDIUM) and at < MAX_FOLLOWED and not found.matters
        else found
        for at, found in enumerate(findings)
    ]
    for note in notes:
        check.noted(note)
    memory.flaps = check.followed
    for flap in check.idle:
        flap.still += 1
        if flap.held and flap.still < STILL_TO_LAPSE:
            memory.flaps.append(flap)
        elif flap.held:
            kind, severity, region, old, new = flap.held
            reason = "It has stopped flapping, and stays as it is now."
            told.append(Finding(kind, Severity(severity), region, old or None, new or None, reason))
    return told


def forget_claimed(memory: Memory, claims: Claims, blocks: Sequence[Block], rules: Rules) -> None:
    """A part that the user has since ruled on owes no word that it has stopped flapping."""
    types = {form.value for form in map(parse_claim, rules.claiming) if form.kind == "type"}

    def is_claimed(kind: str, sides: Sequence[str]) -> bool:
        theirs = (block for block in blocks if any(block.text[:80] in side for side in sides))
        speaking = (*claims.mute, *claims.matters) if all(sides) else rules.claiming
        return kind in types or any(claims.of(speaking, block) for block in theirs)

    if rules.claiming:
        memory.flaps = [flap for flap in memory.flaps if not (flap.held and is_claimed(flap.held[0], flap.held[3:]))]


class _Check:
    def __init__(self, flaps: list[Flap], blocks: Sequence[Block], now: float) -> None:
        self.idle, self._blocks, self._now = list(flaps), blocks, now
        self.followed: list[Flap] = []

    def moved(self, found: Finding) -> Finding:
        move = self._move(found)
        flap = self._take(move)
        self.followed.append(move)
        if flap is None:
            return found
        if flap.held and _repeats(flap, move):
            self._go_on(flap, move, found, found.severity)
            return replace(found, severity=Severity.INFO, reason="It is still flapping. It is reported if it settles.")
        # A check that finds the same bytes does not come here, so only the pace tells that none came in between.
        if _repeats(flap, move) and flap.gap <= 3 * (self._now - flap.at) + 60:
            self._go_on(flap, move, found, found.severity)
            reason = "The page is flapping between these two; repeats are muted."
            return replace(found, type="flapping", reason=reason)
        if move.was == flap.value:
            move.before, move.gap = flap.edit, self._now - flap.at
            move.has_returned = move.value == flap.was
        return found

    def noted(self, note: Finding) -> None:
        if any(flap.held for flap in self.idle):
            move = self._move(note)
            if (flap := self._take(move)) and flap.held and _repeats(flap, move):
                self._go_on(flap, move, note, Severity(flap.held[1]))
                self.followed.append(move)

    def _move(self, found: Finding) -> Flap:
        old, new = fingerprint(found.old or ""), fingerprint(found.new or "")
        # Where several blocks say the same, as in a list of products, this tells one's flapping from a move of each.
        pattern = fingerprint(repr([b.text == found.new for b in self._blocks if b.text in (found.old, found.new)]))
        return Flap(old, new, [found.identity or "", pattern], self._now)

    def _take(self, move: Flap) -> Flap | None:
        def is_followed_by(flap: Flap) -> bool:
            return bool(({flap.was, flap.value} - {_NOTHING}) & {move.was, move.value})

        flap = next((flap for flap in self.idle if _repeats(flap, move)), None)
        flap = flap or next(filter(is_followed_by, self.idle), None)
        self.idle = [each for each in self.idle if each is not flap]
        return flap

    def _go_on(self, flap: Flap, move: Flap, found: Finding, severity: Severity) -> None:
        texts = (excerpt(text or "", MAX_HELD_TEXT) for text in (found.old, found.new))
        move.before, move.has_returned, move.held = flap.edit, True, [found.type, severity.value, found.region, *texts]


def _repeats(flap: Flap, move: Flap) -> bool:
    """Whether this is the move before last again. An edit's identity leaves out a clock in the same block."""
    if not flap.before or flap.before[1] != move.edit[1]:
        return False
    is_undoing = flap.has_returned and (move.was, move.value) == (flap.value, flap.was)
    return is_undoing or (bool(move.edit[0]) and move.edit[0] == flap.before[0])
