"""Which values does a JSON path select?

A part of RFC 9535, evaluated so that a step meets each value once. The whole language cannot be bounded: repeated
selectors multiply the results at every step, and filters hold further queries and backtracking expressions.
"""

import json
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import TypeAlias

from sitewarden.detect.document import tidy
from sitewarden.detect.patterns import Budget
from sitewarden.errors import InvalidInput

MAX_SELECTORS = 16
_STEPS_PER_VALUE = 200

Value: TypeAlias = "dict[str, Value] | list[Value] | str | Decimal | bool | None"
Container: TypeAlias = "dict[str, Value] | list[Value]"
Place: TypeAlias = "tuple[Container, str | int]"

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NAME = r"[@#]?[\w-]+"
_DOTTED = re.compile(rf"(\.\.?)(\*|{_NAME})")
_OPEN = re.compile(r"(\.\.?)?\[")
_SELECTOR = re.compile(
    rf"""\s*(?:(?P<all>\*)|(?P<name>{_STRING})
    |(?P<slice>(?:-?\d{{1,9}})?:(?:-?\d{{1,9}})?)|(?P<index>-?\d{{1,9}})
    |\?\s*(?P<bracket>\(\s*)?@(?P<fields>(?:\.{_NAME})*)
        (?:\s*(?P<comparison>[=!<>]=|[<>])\s*(?P<literal>{_STRING}|-?\d+(?:\.\d+)?|true|false|null))?
        (?(bracket)\s*\))
    )\s*(?P<end>[,\]])""",
    re.VERBOSE,
)
_ORDERS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True, slots=True)
class _Filter:
    fields: tuple[str, ...]
    comparison: str | None
    literal: Value

    def accepts(self, value: Value) -> bool:
        for field in self.fields:
            if not isinstance(value, dict) or field not in value:
                return self.comparison == "!="
            value = value[field]
        if self.comparison is None:
            return True
        if self.comparison in ("==", "!="):
            return (type(value) is type(self.literal) and value == self.literal) == (self.comparison == "==")
        if isinstance(value, Decimal) and isinstance(self.literal, Decimal):
            return _ORDERS[self.comparison](int(value.compare(self.literal)), 0)
        if isinstance(value, str) and isinstance(self.literal, str):
            return _ORDERS[self.comparison]((value > self.literal) - (value < self.literal), 0)
        return False


_Selector = str | int | slice | _Filter
_EVERY = _Filter((), None, None)


@dataclass(frozen=True, slots=True)
class _Step:
    descends: bool
    selectors: tuple[_Selector, ...]


@dataclass(frozen=True, slots=True)
class JsonPath:
    source: str
    steps: tuple[_Step, ...]

    @property
    def counts_positions(self) -> bool:
        """It asks for "the first", whichever that is, so an item is known by its position and not by its id."""
        return any(isinstance(selector, int) for step in self.steps for selector in step.selectors)

    def select(self, holder: list[Value], budget: Budget) -> list[Place]:
        """The places of the selected values. The root is `holder[0]`, so that it has a place too."""
        places: list[Place] = [(holder, 0)]
        for step in self.steps:
            containers = [value for value in map(value_at, places) if isinstance(value, dict | list)]
            if step.descends:
                containers = list(_with_descendants(containers))
            values = len(containers) + sum(map(len, containers))
            budget.spend(values * len(step.selectors) * _STEPS_PER_VALUE, self.source)
            places = [
                (container, key)
                for container in containers
                for key in {key for selector in step.selectors for key in _keys(container, selector)}
            ]
        return places


def value_at(place: Place) -> Value:
    container, key = place
    return container[str(key)] if isinstance(container, dict) else container[int(key)]


def _with_descendants(containers: list[Container]) -> Iterator[Container]:
    seen: set[int] = set()
    while containers:
        container = containers.pop()
        if id(container) not in seen:
            seen.add(id(container))
            yield container
            values = container.values() if isinstance(container, dict) else container
            containers += [value for value in values if isinstance(value, dict | list)]


def _keys(container: Container, selector: _Selector) -> Iterable[str | int]:
    if isinstance(selector, _Filter):
        members = container.items() if isinstance(container, dict) else enumerate(container)
        return [key for key, value in members if selector.accepts(value)]
    if isinstance(container, dict):
        return [selector] if isinstance(selector, str) and selector in container else []
    if isinstance(selector, slice):
        return range(len(container))[selector]
    if isinstance(selector, int) and -len(container) <= selector < len(container):
        return [selector % len(container)]
    return []


@lru_cache(maxsize=256)
def parse_path(source: str) -> JsonPath:
    """`$.a.b`, with or without `json:` before it."""
    path = source.removeprefix("json:").strip()
    if not path.startswith("$"):
        raise InvalidInput("a JSON path starts with $, as in $.items[*].price")
    steps, at = [], 1
    while at < len(path):
        step, at = _step(path, at)
        steps.append(step)
    if sum(len(step.selectors) for step in steps) > MAX_SELECTORS:
        raise InvalidInput(f"the path has more than {MAX_SELECTORS} selectors")
    return JsonPath(source, tuple(steps))


def _step(path: str, at: int) -> tuple[_Step, int]:
    if dotted := _DOTTED.match(path, at):
        return _Step(dotted[1] == "..", (_EVERY if dotted[2] == "*" else tidy(dotted[2]),)), dotted.end()
    if opening := _OPEN.match(path, at):
        selectors, at = [], opening.end()
        while found := _SELECTOR.match(path, at):
            selectors.append(_selector(found))
            at = found.end()
            if found["end"] == "]":
                return _Step(opening[1] == "..", tuple(selectors)), at
    where = f"at {path[at:]!r}" if path[at:] else "to its end"
    raise InvalidInput(
        f"the path cannot be read {where}; a step is .name, ['name'], [0], [1:3], [*], ..name or [?@.name == 'value']"
    )


def _selector(found: re.Match[str]) -> _Selector:
    if found["all"]:
        return _EVERY
    if found["name"]:
        return _string(found["name"])
    if found["index"]:
        return int(found["index"])
    if found["slice"]:
        return slice(*(int(bound) if bound else None for bound in found["slice"].split(":")))
    return _Filter(tuple(tidy(found["fields"]).split(".")[1:]), found["comparison"], _literal(found["literal"]))


def _literal(text: str | None) -> Value:
    if text is None or text == "null":
        return None
    if text in ("true", "false"):
        return text == "true"
    return _string(text) if text[0] in "'\"" else Decimal(text)


def _string(quoted: str) -> str:
    as_json = re.sub(r"""\\.|\"""", lambda m: {"\\'": "'", '"': '\\"'}.get(m[0], m[0]), quoted[1:-1])
    try:
        return tidy(json.loads(f'"{as_json}"', strict=False))
    except ValueError:
        raise InvalidInput(f"the string {quoted} has a backslash that starts no JSON escape") from None
