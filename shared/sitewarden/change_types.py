"""Which types of change are there? Stored preferences name them, so none is ever taken out."""

from difflib import get_close_matches

from sitewarden.errors import InvalidInput

_VERBS = {
    "added": "event_handler external_script form frame hidden_link hidden_text inline_script page sensitive_field"
    " stylesheet text",
    "changed": "availability base certificate content control event_handler external_script form_action frame header"
    " image inline_script link markup metadata noindex payment_destination price redirect script script_integrity text"
    " title",
    "removed": "external_script form frame inline_script page text",
    "unmatched": "condition rule",
}
CHANGE_TYPES = frozenset(
    {f"{subject}_{verb}" for verb, subjects in _VERBS.items() for subject in subjects.split()}
    | {"page_defaced", "page_recovered", "page_replaced", "page_unreachable"}
    | {"asset_renamed", "certificate_expiring", "condition_met", "flapping", "original_reproduced", "text_moved"}
)


def check_change_type(name: str) -> str:
    if name in CHANGE_TYPES:
        return name
    nearest = get_close_matches(name.lower(), CHANGE_TYPES, n=3, cutoff=0)
    raise InvalidInput(f"{name!r} is not a type of change; the nearest are {', '.join(nearest)}")
