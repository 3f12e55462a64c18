"""What is the verdict on one check of a watched script?"""

from dataclasses import replace

from sitewarden.detect.findings import fingerprint
from sitewarden.detect.memory import load
from sitewarden.detect.model import Capture, Evidence, Finding, Outline, Verdict
from sitewarden.detect.reading import is_redirect
from sitewarden.detect.repeats import end_check, unless_recent
from sitewarden.detect.security import transport
from sitewarden.detect.security.watched import code_name, other_tokens, script_findings, why_no_script
from sitewarden.severity import Severity


def wants_look(evidence: Evidence) -> bool:
    baseline, fresh = evidence.baseline, evidence.fresh
    return bool(_trouble(baseline, fresh) or (baseline and other_tokens(baseline, fresh)))


def judge_script(evidence: Evidence, second: Capture | None) -> Verdict:
    baseline, fresh, memory = evidence.baseline, evidence.fresh, load(evidence.memory)
    if second and _trouble(baseline, fresh):
        fresh, second = second, None
    if trouble := _trouble(baseline, fresh):
        kept = baseline, evidence.last_seen, evidence.pending
        return Verdict((), *kept, evidence.memory, None, trouble=trouble, settled=False)

    def changes(old: Capture, new: Capture, *, is_ahead: bool = False) -> list[Finding]:
        found = script_findings(old, new)
        return [unless_recent(memory, f, is_ahead=is_ahead, values=(code_name(old), code_name(new))) for f in found]

    moved = transport.redirect_findings(evidence.last_seen or baseline, fresh) if baseline else ()
    findings = [unless_recent(memory, found) for found in moved]
    if baseline and not is_redirect(baseline) and not is_redirect(fresh):
        second = None if second is None or is_redirect(second) or why_no_script(second) else second
        if second and _is_per_request(baseline, fresh, second):
            reason = "Only a token in the script differs, and it has another value at each fetch."
            findings += [replace(f, severity=Severity.INFO, reason=reason) for f in script_findings(baseline, fresh)]
        else:
            findings += changes(baseline, fresh)
        if second and other_tokens(fresh, second) is None:
            findings += changes(fresh, second, is_ahead=True)
    findings += end_check(memory)
    stays = baseline if is_redirect(fresh) else None
    outline = None if stays else Outline(fingerprint(fresh.body.decode("latin-1")))
    return Verdict(tuple(findings), stays or fresh, fresh, None, memory.dump(), outline, settled=not memory.recent)


def _is_per_request(baseline: Capture, first: Capture, second: Capture) -> bool:
    """Each token that changed took a third value. The old value again is only a cache that is behind."""
    changed = other_tokens(baseline, first) or set()
    return bool(changed) and all(changed <= (other_tokens(one, second) or set()) for one in (baseline, first))


def _trouble(baseline: Capture | None, fresh: Capture) -> str | None:
    return why_no_script(fresh) if baseline and not is_redirect(fresh) and not why_no_script(baseline) else None
