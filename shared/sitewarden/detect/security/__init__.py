"""Which of a page's security facts changed? None of them is ever learned away."""

from collections.abc import Callable, Iterable

from sitewarden.detect.document import Document
from sitewarden.detect.security import embeds, forms, inline, scripts, transport
from sitewarden.detect.security.alarm import MAX_ALARMS, Alarm, Sides

RULES: list[Callable[[Sides], Iterable[Alarm]]] = [
    scripts.external_scripts,
    inline.inline_scripts,
    forms.form_targets,
    forms.sensitive_fields,
    forms.payees,
    embeds.frames,
    embeds.stylesheets,
    embeds.base,
    embeds.meta_refresh,
    embeds.noindex,
    transport.policy_in_markup,
]


def alarms(sides: Sides) -> list[Alarm]:
    if sides.old.facts == sides.new.facts:
        return []
    raised = (sorted(rule(sides), key=lambda alarm: -alarm.finding.severity.rank)[:MAX_ALARMS] for rule in RULES)
    return list({alarm.finding.signature: alarm for some in raised for alarm in some}.values())


def inventory_of(document: Document, url: str) -> frozenset[str]:
    names = [f"script {scripts.script_name(fact.value)}" for fact in document.facts if fact.kind == "script"]
    return frozenset(names + [forms.inventory_name(fact.value, url) for fact in document.facts if fact.kind == "form"])


def arrivals(sides: Sides) -> list[Alarm]:
    """The scripts and form targets of a new page that the website has not used before."""
    raised = [scripts.added_script(url, sides) for url in sides.counts("script")[1]]
    raised += [forms.added_form(url, sides) for url in sides.counts("form")[1] if url != sides.url]
    return [alarm for alarm in raised[:MAX_ALARMS] if alarm.once and alarm.once not in sides.inventory]
