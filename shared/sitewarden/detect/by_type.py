"""What do the `mute` and `matters` rules that name a type of change make of a page's findings?"""

from collections.abc import Iterable
from dataclasses import replace

from sitewarden.detect.claim_forms import MUTABLE_TYPES, parse_claim
from sitewarden.detect.findings import insisted, muted_by
from sitewarden.detect.model import Finding, Rules
from sitewarden.severity import Severity


def by_type(findings: Iterable[Finding], rules: Rules) -> list[Finding]:
    """The rules are those of one page."""
    mute, matters = (
        {form.value: rule for rule in each if (form := parse_claim(rule)).kind == "type"}
        for each in (rules.mute, rules.matters)
    )

    def judged(found: Finding) -> Finding:
        if found.type in matters:
            return found if found.matters else insisted(found, matters[found.type])
        is_ordinary = found.type in MUTABLE_TYPES and found.severity in (Severity.LOW, Severity.MEDIUM)
        if found.type in mute and is_ordinary and not found.matters:
            return replace(found, severity=Severity.INFO, reason=muted_by(mute[found.type]))
        return found

    return list(map(judged, findings) if mute or matters else findings)
