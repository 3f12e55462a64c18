"""iCalendar (RFC 5545), by event. The order of events, and the stamps that each export renews, are no change."""

import re
from collections import defaultdict
from collections.abc import Iterator

from sitewarden.detect import Unreadable
from sitewarden.formats import Item, Source

_ENTRIES = ("VEVENT", "VTODO", "VJOURNAL")
_BOOKKEEPING = ("UID", "DTSTAMP", "CREATED", "LAST-MODIFIED", "SEQUENCE")
_LABELS = {"SUMMARY": "", "DTSTART": "from ", "DTEND": "until ", "LOCATION": "at ", "DESCRIPTION": ""}
_FOLD = re.compile(r"\r?\n[ \t]")
_PROPERTY = re.compile(r'^([\w-]++)((?:"[^"\n]*+"|[^":\n])*+):([^\r\n]*)', re.MULTILINE)
_ZONE = re.compile(r';TZID="?([^";]+)', re.IGNORECASE)
_MOMENT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z?))?")
_ESCAPE = re.compile(r"\\(.)")


def read(source: Source) -> Iterator[Item] | None:
    text = _FOLD.sub("", source.text).strip()
    if text[:15].upper() != "BEGIN:VCALENDAR":
        return None
    if text[-13:].upper() != "END:VCALENDAR":
        raise Unreadable("the calendar breaks off before its end")
    return map(_item, _entries(text))


def _entries(text: str) -> Iterator[dict[str, list[str]]]:
    """The properties of each, without those of its alarms."""
    inside: list[str] = []
    properties: dict[str, list[str]] = defaultdict(list)
    for name, parameters, value in _PROPERTY.findall(text):
        if name.upper() == "BEGIN":
            inside.append(value.strip().upper())
        elif name.upper() == "END":
            if inside and inside.pop() in _ENTRIES:
                yield properties
                properties = defaultdict(list)
        elif inside and inside[-1] in _ENTRIES:
            properties[name.upper()].append(_readable(name.upper(), parameters, value))


def _readable(name: str, parameters: str, value: str) -> str:
    if name in ("DTSTART", "DTEND", "DUE") and (moment := _MOMENT.fullmatch(value)):
        year, month, day, hour, minute, utc = moment.groups()
        zone = "UTC" if utc else "".join(_ZONE.findall(parameters))
        return f"{year}-{month}-{day}" + (f" {hour}:{minute} {zone}".rstrip() if hour else "")
    return _ESCAPE.sub(lambda escape: " " if escape[1] in "nN" else escape[1], value)


def _item(properties: dict[str, list[str]]) -> Item:
    others = sorted(properties.keys() - {*_LABELS, *_BOOKKEEPING, "URL"})
    labels = _LABELS | {name: f"{name.lower()} " for name in others}
    text = ", ".join(label + value for name, label in labels.items() for value in properties[name])
    return Item(text, key=" ".join(properties["UID"] + properties["RECURRENCE-ID"]), links=tuple(properties["URL"]))
