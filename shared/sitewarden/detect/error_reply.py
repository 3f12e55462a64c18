"""Does a reply with status 4xx or 5xx carry an intruder's work?"""

from sitewarden.detect.comparison import compare_content
from sitewarden.detect.findings import finding
from sitewarden.detect.model import Evidence, Rules
from sitewarden.detect.reading import Reading
from sitewarden.detect.security.alarm import Alarm, Sides
from sitewarden.detect.security.forms import inventory_name
from sitewarden.detect.trouble import alarms_behind, claim_in, error_kind
from sitewarden.severity import Severity


def error_alarms(evidence: Evidence) -> list[Alarm]:
    """Raises `Unreadable` past the stated limits."""
    if evidence.baseline is None or evidence.script:
        return []
    url, captures = evidence.fresh.url, (evidence.baseline, evidence.fresh)
    old, new = (Reading(capture, evidence.rules) for capture in captures)
    sides = Sides(old.document, new.document, url, evidence.inventory)
    # The form of an error template is not the page's own form with another target.
    alarms = [
        alarm
        for alarm in alarms_behind(error_kind(new.unfiltered), sides)
        if alarm.finding.type != "form_action_changed"
        or inventory_name(alarm.finding.new or "", url) not in evidence.inventory
    ]
    in_text = compare_content(sides.old, sides.new, url, (evidence.baseline.date, evidence.fresh.date)).alarms
    alarms += [alarm for alarm in in_text if alarm.finding.type != "page_defaced"]
    # What an `only` rule selects is gone from a defaced page, so the whole page is searched.
    whole = (Reading(capture, Rules(evidence.rules.ignore)) for capture in captures)
    before, after = (reading.document for reading in (whole if evidence.rules.only else (old, new)))
    if claim := claim_in(after, before):
        reason = f"The reply has status {evidence.fresh.status}, and carries what looks like an intruder's signature."
        alarms.insert(0, Alarm(finding("page_defaced", Severity.CRITICAL, claim.region, None, claim.text, reason)))
    return alarms
