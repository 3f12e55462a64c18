"""What does a cell say about its website? The type of the field tells how it is read."""

import re
from typing import get_origin

from pydantic_core import from_json

from sitewarden.configuration.columns import PAUSED, Column
from sitewarden.configuration.drafts import Draft, quoted
from sitewarden.configuration.filters import RuleList, carry, selection
from sitewarden.configuration.frequencies import read_frequency, seconds_in, set_interval
from sitewarden.configuration.requests import add_cookies, add_headers, cookies_in, headers_in, set_login, set_url
from sitewarden.configuration.text import CONTROLS, plain
from sitewarden.errors import InvalidInput
from sitewarden.schedule import SHORTEST
from sitewarden.websites import WebsiteInput

_YES = {"yes", "y", "true", "t", "1", "x", "on", "✓", "✔", "ja", "wahr", "oui", "vrai", "sí", "si", "verdadero"}
_NO = {"no", "n", "false", "f", "0", "off", "nein", "falsch", "non", "faux", "falso"}
_STATES = dict.fromkeys(("active", "enabled"), True) | dict.fromkeys(("paused", "disabled", "inactive"), False)
_PLACEHOLDERS = {"n/a", "#n/a", "na", "null", "none", "nan"}
_RULE_LISTS: tuple[RuleList, ...] = ("only", "ignore")
# The apostrophe that keeps a spreadsheet from reading a formula.
_GUARD = re.compile(r"^'(?=[=+\-@])")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:[.,'’\s][0-9]{3})+")


def fill(draft: Draft, column: Column, cell: str) -> None:
    field, text = column.field, _GUARD.sub("", cell.strip())
    if CONTROLS.search(text):
        raise InvalidInput("it holds a control character")
    if not text.strip("-–—"):
        return
    if text.casefold() in _PLACEHOLDERS and field not in ("url", "name", "tags"):
        draft.note(f"{field}: {quoted(text)} was taken for an empty cell")
    elif field == "url":
        set_url(draft, text)
    elif field == "frequency":
        _frequency(draft, text, column.unit)
    elif field in ("enabled", PAUSED):
        state = _STATES.get(plain(text))
        draft.fields["enabled"] = _yes_or_no(text) != (field == PAUSED) if state is None else state
    elif field in _RULE_LISTS:
        # A semicolon can only be part of a rule in brackets or in a pattern.
        lines = text.splitlines() if re.search(r"[\[(]|text:|regex:", text) else re.split("[;\n]", text)
        for line in filter(None, map(str.strip, lines)):
            if line.startswith(("/", "(/", "xpath", "jq")):
                carry(draft, field, line, selection)
            else:
                draft.fields.setdefault(field, []).append(line)
    elif field == "notify":
        _notify(draft, text)
    elif field in ("headers", "cookies", "basic_auth") and not text.startswith("{"):
        _access(draft, field, text)
    else:
        draft.fields[field] = _value(column, text)


def _frequency(draft: Draft, text: str, unit: int | None) -> None:
    seconds = seconds_in(text, unit)
    if seconds and seconds < SHORTEST.total_seconds():
        set_interval(draft, seconds)
    else:
        draft.fields["frequency"] = read_frequency(text, unit)


def _notify(draft: Draft, text: str) -> None:
    for item in filter(None, map(str.strip, re.split(r"[;\n]|, " if "://" in text else "[;,\n]", text))):
        if "://" in item or item.startswith("mailto:"):
            draft.targets.append(item)
        elif "@" in item:
            draft.targets.append(f"mailto:{item}")
        else:
            draft.fields.setdefault("notify", []).append({"channel": item})


def _access(draft: Draft, field: str, text: str) -> None:
    if field == "cookies":
        if "=" not in text:
            raise InvalidInput("write name=value; name=value")
        add_cookies(draft, cookies_in(text))
    elif not all(":" in line for line in text.splitlines() if line.strip()):
        raise InvalidInput(f"write {'Name: value, one on a line' if field == 'headers' else 'user:password'}")
    elif field == "headers":
        add_headers(draft, headers_in(text))
    else:
        set_login(draft, *text.partition(":")[::2])


def _value(column: Column, text: str) -> object:
    kind = WebsiteInput.model_fields[column.field].annotation
    if kind is bool:
        return _yes_or_no(text)
    if column.field == "timeout":
        return seconds_in(text) or _number(text, whole=False) * (column.unit or 1)
    if kind in (int, float):
        return _number(text, whole=kind is int)
    if kind is not str and text.startswith(("{", '["', "[{")):
        try:
            return from_json(text)
        except ValueError:
            raise InvalidInput("it starts as JSON does, and is not JSON") from None
    if get_origin(kind) is tuple:
        # A comma may be part of a pattern or a URL.
        return [item.strip() for item in re.split("[,;|\n]" if column.field == "tags" else "\n", text) if item.strip()]
    return {"name": " ".join(text.split()), "scope": text.lower()}.get(column.field, text)


def _yes_or_no(text: str) -> bool:
    if (word := plain(text).rstrip(".")) not in _YES | _NO:
        raise InvalidInput(f"{quoted(text)} is neither yes nor no")
    return word in _YES


def _number(text: str, *, whole: bool) -> float:
    text = plain(text)
    if whole and (grouped := _GROUPED.match(text)) and re.fullmatch(r"([.,]00?)?", text[grouped.end() :]):
        return int(re.sub(r"\D", "", grouped[0]))
    if _GROUPED.fullmatch(text) and "," in text:
        raise InvalidInput(f"{quoted(text)} may hold a decimal comma or thousands; write it with a decimal point")
    if not re.fullmatch(r"[+-]?[0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]{1,2})?", text):
        raise InvalidInput(f"{quoted(text)} is not a number")
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() else number
