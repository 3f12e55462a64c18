"""Was the user told of this value a moment ago?

Cache nodes, and skimmers that pick their visitors, make a fact alternate. A return to a value that was just reported is
only noted. So that nothing is lost by that, the value is reported after all if it then stays.
"""

from collections.abc import Iterable
from dataclasses import replace

from sitewarden.detect.findings import excerpt, fingerprint
from sitewarden.detect.memory import Memory, Notice
from sitewarden.detect.model import Finding
from sitewarden.detect.security.transport import header_value
from sitewarden.severity import Severity

CHECKS_TO_FORGET = 6
MAX_HELD_TEXT = 2000


def lowered(found: Finding) -> Finding:
    return replace(found, severity=Severity.INFO, reason=f"{found.reason} This was reported before.")


def unless_recent(
    memory: Memory, found: Finding, *, is_ahead: bool = False, values: tuple[str, str] | None = None
) -> Finding:
    """`values` names the old and the new value, where the finding's texts hold only a part of them."""
    if found.severity is Severity.INFO:
        return found
    subject, was, value = _parts(found, values)
    peers = [notice for notice in memory.recent if notice.subject == subject]
    # Another old value means another place, such as a second form that goes to the same thief.
    is_same_place = any(was in (peer.was, peer.value) for peer in peers)
    notice = next((peer for peer in peers if peer.value == value and is_same_place), None)
    # Nothing is said when an added thing goes, so the user may think that it has.
    is_added = found.type == "page_defaced" or (found.old is None and found.type != "header_changed")
    for peer in () if is_ahead or is_added else peers:
        peer.held = [] if peer.value == was else peer.held
    if notice is None:
        for peer in peers:
            peer.is_outdated = peer.is_outdated or peer.age > 0
        memory.recent.append(Notice(subject, was, value, is_outdated=is_added and not is_ahead))
        return found
    notice.age = 0
    if not is_ahead and notice.is_outdated:
        texts = (excerpt(text or "", MAX_HELD_TEXT) for text in (found.old, found.new))
        notice.held = [found.type, found.severity.value, found.region, *texts, found.reason]
    notice.is_outdated = notice.is_outdated or (is_added and not is_ahead)
    return lowered(found)


def drop_held(memory: Memory, undone: Iterable[Finding]) -> None:
    """`undone` is what going back to the baseline would raise, so the page no longer holds it."""
    gone = {(subject, value) for subject, _, value in map(_parts, undone)}
    for notice in memory.recent:
        notice.held = [] if (notice.subject, notice.value) in gone else notice.held


def end_check(memory: Memory) -> list[Finding]:
    """Forget what has not come back for a while. Returns the values that came back in silence and then stayed."""
    for notice in memory.recent:
        notice.age += 1
    stayed = [notice.held for notice in memory.recent if notice.age > CHECKS_TO_FORGET and notice.held]
    memory.recent = [notice for notice in memory.recent if notice.age <= CHECKS_TO_FORGET]
    return [
        Finding(kind, Severity(severity), region, old or None, new or None, f"{reason} It came back, and has stayed.")
        for kind, severity, region, old, new, reason in stayed
    ]


def _parts(found: Finding, values: tuple[str, str] | None = None) -> tuple[str, str, str]:
    subject, texts = found.type, values or (found.old or "", found.new or "")
    if found.type == "header_changed":
        subject = (found.old or found.new or "").partition(":")[0]
        texts = header_value(texts[0]), header_value(texts[1])
    return subject, fingerprint(texts[0]), fingerprint(texts[1])
