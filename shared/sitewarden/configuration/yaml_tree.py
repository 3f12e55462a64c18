"""What does a YAML text hold, and on which lines?

The tree is built from the parser's events, so no tag constructs anything and an alias is counted at its full size.
Every scalar stays text: `no`, `22:00` and `0123` mean what the field that takes them says.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from sitewarden.configuration.drafts import quoted
from sitewarden.configuration.limits import MAX_EXPANDED, Allowance
from sitewarden.errors import InvalidInput

MAX_VALUES = 2_000_000
MAX_DEPTH = 20

_NULLS = ("", "~", "null", "Null", "NULL")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Map(dict[str, Any]):
    __slots__ = ("lines",)

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


class Items(list[Any]):
    __slots__ = ("lines",)

    def __init__(self) -> None:
        self.lines: list[int] = []


class Document(NamedTuple):
    line: int
    value: Any


def line_of(tree: Any, path: tuple[str | int, ...], line: int) -> int:
    """Of as much of the path as there is. `line` is that of the tree itself."""
    for step in path:
        with suppress(AttributeError, LookupError, TypeError):
            line, tree = tree.lines[step], tree[step]
    return line


def documents(text: str) -> list[Document]:
    """Those that are not empty."""
    try:
        return [document for document in _Builder(text).documents() if document.value is not None]
    except yaml.MarkedYAMLError as error:
        # Its own message would quote the line, which may hold a secret.
        mark = error.problem_mark
        place = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        began = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        hint = _hint(text, mark.line) if mark else ""
        raise InvalidInput(f"{place}this is not valid YAML: {error.problem}{began}{hint}") from None
    except (yaml.YAMLError, UnicodeError):
        raise InvalidInput("this is not valid YAML: it holds a control character") from None


def _hint(text: str, index: int) -> str:
    """About what cannot be seen, on the line of an error or the one before."""
    near = "\n".join(text.split("\n", index + 1)[max(index - 1, 0) : index + 1])
    if re.search("^ *\t", near, re.MULTILINE):
        return "; indent with spaces, and not with tabs"
    return "; there is a no-break space here, or on the line before" if "\xa0" in near else ""


class _Builder:
    def __init__(self, text: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, _LOADER)
        self._values = Allowance(MAX_VALUES, "values, with its aliases written out")
        self._characters = Allowance(MAX_EXPANDED, "characters, with its aliases written out")
        self._anchors: dict[str, tuple[object, int, int, int]] = {}
        self._deepest = 0

    def documents(self) -> Iterator[Document]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                yield Document(_line(event), self._node(event, 0))

    def _node(self, event: Any, depth: int) -> object:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        values, characters, deepest = self._values.left, self._characters.left, self._deepest
        self._deepest = 0
        self._reach(depth, event)
        self._values.spend()
        value: object
        if isinstance(event, yaml.ScalarEvent):
            self._characters.spend(len(event.value))
            value = None if not event.style and event.value in _NULLS else event.value
        else:
            value = self._map(depth) if isinstance(event, yaml.MappingStartEvent) else self._items(depth)
        if event.anchor:
            spent = values - self._values.left, characters - self._characters.left
            self._anchors[event.anchor] = (value, *spent, self._deepest - depth)
        self._deepest = max(deepest, self._deepest)
        return value

    def _reach(self, depth: int, event: Any) -> None:
        if depth > MAX_DEPTH:
            raise InvalidInput(f"line {_line(event)}: it is nested deeper than the limit of {MAX_DEPTH} levels")
        self._deepest = max(depth, self._deepest)

    def _alias(self, event: Any, depth: int) -> object:
        if event.anchor not in self._anchors:
            raise InvalidInput(
                f"line {_line(event)}: this alias has no anchor before it; quote text that starts with *"
            )
        value, values, characters, height = self._anchors[event.anchor]
        self._reach(depth + height, event)
        self._values.spend(values)
        self._characters.spend(characters)
        return value

    def _items(self, depth: int) -> Items:
        items = Items()
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.lines.append(_line(event))
            items.append(self._node(event, depth + 1))
        return items

    def _map(self, depth: int) -> Map:
        own, merged = Map(), []
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key, value = self._node(event, depth + 1), self._node(next(self._events), depth + 1)
            if not isinstance(key, str):
                raise InvalidInput(f"line {_line(event)}: a key must be text; quote a value that starts with {{ or [")
            if key == "<<":
                merged += [(_line(event), other) for other in (value if isinstance(value, list) else [value])]
            elif key in own:
                raise InvalidInput(f"line {_line(event)}: {quoted(key)} was given on line {own.lines[key]} already")
            else:
                own[key], own.lines[key] = value, _line(event)
        for line, other in merged:
            if not isinstance(other, Map):
                raise InvalidInput(f"line {line}: << takes a mapping, or a list of them")
            inherit(own, other)
        return own


def inherit(own: Map, other: Map) -> None:
    for key, value in other.items():
        if key not in own:
            own[key], own.lines[key] = value, other.lines[key]


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
