"""Which things does JSON-LD describe, and what are their properties?"""

import re
from collections.abc import Iterable, Sequence

from sitewarden.detect.jsonpath import Value
from sitewarden.detect.patterns import Budget

_STEPS_A_VALUE = 200
_VOCABULARY = re.compile(r".*[/:#]")


def of_type(roots: Sequence[Value], wanted: str, budget: Budget) -> list[Value]:
    """At any depth, in the order of the page. `*` gives the outermost things, whatever their type."""
    found: list[Value] = []
    stack, wanted = list(reversed(roots)), _bare(wanted)
    while stack:
        budget.spend(_STEPS_A_VALUE, f"jsonld:{wanted}")
        value = stack.pop()
        if isinstance(value, list):
            stack += reversed(value)
        elif isinstance(value, dict):
            types = [_bare(name) for name in _each([value.get("@type")]) if isinstance(name, str)]
            if wanted in types or (wanted == "*" and (types or "@graph" not in value)):
                found.append(value)
            else:
                stack += reversed(value.values())
    return found


def properties(things: Iterable[Value], path: Sequence[str]) -> list[Value]:
    """A property may hold one value or a list, and a path goes through both alike."""
    values = list(things)
    for name in path:
        values = _each(value.get(name) for value in values if isinstance(value, dict))
    return [value.get("@value", value) if isinstance(value, dict) else value for value in values]


def _each(values: Iterable[Value]) -> list[Value]:
    return [one for value in values for one in (value if isinstance(value, list) else [value]) if one is not None]


def _bare(name: str) -> str:
    return _VOCABULARY.sub("", name[-200:], count=1).lower()
