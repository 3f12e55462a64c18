"""What can be done about a change that no rule may mute, or that no rule for a part of the page can find?"""

_INVENTORIED = ("external_script", "script_", "form_", "sensitive_field")
_INVENTORY = (
    "If it is expected, approve it in the website’s inventory. Each script and form target alerts only once for a"
    " website."
)
_REPEATS = "Each value alerts once, and one that keeps coming back is recorded as noise."
_BY_START = {
    _INVENTORIED: _INVENTORY,
    ("inline_script", "event_handler", "frame_", "stylesheet", "base_", "hidden_link"): (
        f"{_REPEATS} Check that the site’s owner made it, and acknowledge it."
    ),
    ("payment_",): "Check the new destination with the site’s owner by another way than the page, and acknowledge it.",
    ("header_", "redirect_", "noindex_", "certificate_"): (
        f"{_REPEATS} To keep them from one channel, choose its types of change in the website’s settings."
    ),
    ("page_defaced", "page_replaced"): (
        "If it is meant to be another page each time, leave it out by an exclude pattern, or watch only a part."
    ),
}
_OWN_RULES = ("condition_", "rule_unmatched")

ALREADY_COVERED = "A rule of this website covers this already."
NOT_STORED = "The pages on which it was seen are no longer stored, or are too large, so no narrower rule can be tried."
NOT_SEEN_AGAIN = "The stored copies of the page no longer show it, so no narrower rule can be tried."
NO_NARROW_RULE = "No rule for a part of the page passed the trial."
OUT_OF_TIME = "The search for a rule ran out of time. Try again in a moment."
UNREAD = "Only the page’s markup differed, or a part that an ignore or only rule leaves out, so no text can be named."


def is_in_inventory(kind: str) -> bool:
    return kind.startswith(_INVENTORIED)


def instead_of_muting(kind: str) -> str:
    if kind.startswith(_OWN_RULES):
        return "One of the website’s own rules raised this. Edit or remove that rule in its settings."
    advice = next((text for starts, text in _BY_START.items() if kind.startswith(starts)), _REPEATS)
    return f"No rule mutes a security change, since it would also hide an attack. {advice}"
