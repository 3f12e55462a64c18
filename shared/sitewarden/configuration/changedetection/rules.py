"""Which rules and conditions do the work of a watch's filters and triggers?"""

import re
from collections.abc import Sequence

from sitewarden.configuration.changedetection.stored import Application, Condition, Group, Restock, Watch
from sitewarden.configuration.drafts import Draft, quoted
from sitewarden.configuration.filters import RuleList, Translate, carry, expression, lines_matching, phrase, selection
from sitewarden.errors import InvalidInput

_SLASHED = re.compile(r"/(.*)/([a-z]*)", re.IGNORECASE)
_CONDITIONS = {
    ("extracted_number", ">"): "above:",
    ("extracted_number", ">="): "above:",
    ("extracted_number", "<"): "below:",
    ("extracted_number", "<="): "below:",
    ("page_filtered_text", "in"): "appears:text:",
    ("page_filtered_text", "!in"): "disappears:text:",
    ("page_filtered_text", "contains_regex"): "appears:regex:(?i)",
    ("page_filtered_text", "!contains_regex"): "disappears:regex:(?i)",
}


def _either(plain: Translate, slashed: Translate) -> Translate:
    """A text between slashes is an expression, which disregards case unless it has flags."""

    def translate(source: str) -> str:
        if not (found := _SLASHED.fullmatch(source)):
            return plain(source)
        flags = re.sub("[au]", "", found[2] or "i")
        return slashed(f"(?{flags}){found[1]}" if flags else found[1])

    return translate


def _just(text: str) -> str:
    return expression("(?i)" + re.sub(r"([][\\.^$*+?(){}|])", r"\\\1", text))


_LISTS: dict[str, tuple[RuleList, Translate, str]] = {
    "include_filters": ("only", selection, ""),
    "extract_lines_containing": ("only", phrase, ""),
    "extract_text": ("only", _either(_just, expression), ""),
    "subtractive_selectors": ("ignore", selection, ""),
    "ignore_text": ("ignore", _either(phrase, lines_matching), ""),
    "trigger_text": ("alert_when", _either(str, expression), "appears:"),
    "text_should_not_be_present": ("alert_when", _either(str, expression), "disappears:"),
}


def carry_rules(draft: Draft, watch: Watch, groups: Sequence[Group], general: Application) -> None:
    more = {
        "include_filters": [watch.css_filter],
        "subtractive_selectors": general.global_subtractive_selectors,
        "ignore_text": general.global_ignore_text,
    }
    used = set()
    for name, (into, translate, prefix) in _LISTS.items():
        sources = [line for owner in (watch, *groups) for line in getattr(owner, name)] + more.get(name, [])
        for source in filter(None, map(str.strip, sources)):
            carry(draft, into, source, translate, prefix)
            used.add(name)
    if {"extract_lines_containing", "extract_text"} <= used:
        draft.alter("it extracted text from the lines that it kept, and here the two rules add up")
    conditions = [condition for condition in watch.conditions if "None" not in (condition.field, condition.operator)]
    for condition in conditions:
        _condition(draft, condition)
    needed = len(used & {"trigger_text", "text_should_not_be_present"})
    if needed + (len(conditions) if watch.conditions_match_logic == "ALL" else bool(conditions)) > 1:
        draft.alter("its triggers and conditions had to hold together, and here each alerts by itself")
    elif draft.fields.get("alert_when"):
        draft.note("it alerts when its condition comes true, and not at each change while it holds")
    _processor(draft, watch, groups)


def _condition(draft: Draft, condition: Condition) -> None:
    def translate(_: str) -> str:
        if not (start := _CONDITIONS.get((condition.field, condition.operator))):
            raise InvalidInput("no condition does the same")
        if condition.operator.endswith("="):
            draft.note("a number that equals its threshold does not alert")
        return start + condition.value.strip()

    carry(draft, "alert_when", f"{condition.field} {condition.operator} {condition.value}", translate)


def _processor(draft: Draft, watch: Watch, groups: Sequence[Group]) -> None:
    if watch.processor != "restock_diff":
        if watch.processor != "text_json_diff":
            draft.alter(f"its kind of comparison, {quoted(watch.processor)}, is not carried over: text is compared")
        if (watch.model_extra or {}).get("track_ldjson_price_data") == "accepted":
            draft.note("it followed only the price, and here the rest of the page is watched too")
        return
    owner = next((group for group in groups if group.overrides_watch), watch)
    restock = owner.restock_settings or owner.processor_config_restock_diff or Restock()
    bounds = {"below": restock.price_change_min, "above": restock.price_change_max}
    conditions = [f"{side}:{price:f}".rstrip("0").rstrip(".") for side, price in bounds.items() if price]
    if not conditions:
        draft.note("it followed only price and stock, and here the rest of the page is watched too")
    elif restock.in_stock_processing != "off":
        conditions.append("appears:in stock")
        conditions += ["disappears:in stock"] if restock.in_stock_processing == "all_changes" else []
    for condition in conditions:
        carry(draft, "alert_when", condition, str)
    if restock.price_change_threshold_percent:
        draft.note("its threshold in per cent is not carried over")
