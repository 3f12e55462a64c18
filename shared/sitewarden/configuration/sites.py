"""What does our own YAML say? A website in it has the fields of `WebsiteInput`, whichever those are."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, get_origin

from pydantic.alias_generators import to_snake

from sitewarden.configuration.checking import NEVER_EMPTY, unknown
from sitewarden.configuration.drafts import Draft, Reading, gather
from sitewarden.configuration.limits import MAX_CHANNELS, MAX_EXPANDED, MAX_WEBSITES, Allowance
from sitewarden.configuration.yaml_tree import Document, Items, Map, inherit, line_of
from sitewarden.errors import InvalidInput
from sitewarden.websites import Website, WebsiteInput

SECTIONS = ("websites", "channels", "defaults")

_READ_ONLY = Website.model_fields.keys() - WebsiteInput.model_fields.keys()
_SECONDS = re.compile(r"[0-9]{1,9}(\.[0-9]+)?")


@dataclass(frozen=True, slots=True)
class Entry:
    line: int
    fields: Map

    def line_of(self, path: tuple[str | int, ...]) -> int:
        return line_of(self.fields, path, self.line)


@dataclass(frozen=True, slots=True)
class Sites:
    websites: list[Entry]
    channels: list[Entry]


def parse_sites(documents: Sequence[Document]) -> Sites:
    if not documents:
        raise InvalidInput("the file is empty")
    if len(documents) > 1:
        raise InvalidInput(f"line {documents[1].line}: a second document starts; put all under one `websites:`")
    line, top = documents[0]
    if isinstance(top, Items):
        return Sites(list(_websites(top, Map())), [])
    if not isinstance(top, Map):
        raise InvalidInput(f"line {line}: the file must have `websites:`, with a list under it")
    for key in top:
        if key not in SECTIONS and not key.startswith("x-"):
            raise InvalidInput(f"line {top.lines[key]}: {unknown(key, SECTIONS, 'section')}")
    if "websites" not in top:
        raise InvalidInput(f"line {line}: the file must have `websites:`, with a list under it")
    defaults = _fields(top["defaults"], top.lines["defaults"], "defaults") if top.get("defaults") else Map()
    channels = _items(top, "channels")
    Allowance(MAX_CHANNELS, "channels").spend(len(channels))
    return Sites(
        list(_websites(_items(top, "websites"), defaults)),
        [Entry(at, _fields(item, at, "a channel")) for at, item in zip(channels.lines, channels, strict=True)],
    )


def read_sites(documents: Sequence[Document]) -> Reading:
    sites = parse_sites(documents)
    websites, channels = (
        gather(Draft(f"line {entry.line}", dict(entry.fields)) for entry in entries)
        for entries in (sites.websites, sites.channels)
    )
    return Reading("yaml", websites, channels=channels)


def _items(top: Map, section: str) -> Items:
    if not isinstance(items := top.get(section) or Items(), Items):
        raise InvalidInput(f"line {top.lines[section]}: `{section}` must be a list, with - before each item")
    return items


def _websites(items: Items, defaults: Map) -> Iterator[Entry]:
    Allowance(MAX_WEBSITES, "websites").spend(len(items))
    Allowance(MAX_EXPANDED, "characters, with its defaults written out").spend(len(items) * len(repr(defaults)))
    for line, item in zip(items.lines, items, strict=True):
        if isinstance(item, str):
            fields = Map()
            fields["url"], fields.lines["url"] = item, line
        else:
            fields = _fields(item, line, "a website")
        inherit(fields, defaults)
        for name, value in list(fields.items()):
            if (value is None and name not in NEVER_EMPTY) or name in _READ_ONLY:
                del fields[name]
            else:
                fields[name] = spelt_out(name, value)
        yield Entry(line, fields)


def _fields(item: object, line: int, what: str) -> Map:
    """A copy, in snake_case."""
    if not isinstance(item, Map):
        raise InvalidInput(f"line {line}: {what} must have fields, written as `name: value`")
    fields = Map()
    for key, value in item.items():
        name = key if key in WebsiteInput.model_fields else to_snake(key[:100])
        if name in fields:
            raise InvalidInput(f"line {item.lines[key]}: `{name}` was given on line {fields.lines[name]} already")
        fields[name], fields.lines[name] = value, item.lines[key]
    return fields


def spelt_out(name: str, value: Any) -> object:
    """One item may stand for a list of one. And text is all that the tree has, but a wait is a number or a selector."""
    field = WebsiteInput.model_fields.get(name)
    if field and get_origin(field.annotation) is tuple and isinstance(value, str):
        return value.split(",") if name == "tags" else [value]
    for step in value if name == "steps" and isinstance(value, list) else ():
        if isinstance(step, dict) and isinstance(step.get("wait"), str) and _SECONDS.fullmatch(step["wait"]):
            step["wait"] = float(step["wait"])
    return value
