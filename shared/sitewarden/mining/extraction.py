"""Which records do a website's rules find on one page?"""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from typing import TypeAlias

from selectolax.lexbor import LexborNode

from sitewarden.detect import Capture, Unreadable
from sitewarden.detect.css import select
from sitewarden.detect.jsonpath import JsonPath, Value, value_at
from sitewarden.detect.patterns import Budget
from sitewarden.mining.linked_data import of_type, properties
from sitewarden.mining.parsed import Parsed
from sitewarden.mining.rules import Css, LinkedData, Rule

MAX_RECORDS = 10_000
MAX_CHARACTERS = 20_000_000
"""Of one page's records."""
_CHARACTERS_A_VALUE = 10

Json: TypeAlias = "dict[str, Json] | list[Json] | str | int | float | bool | None"
Record = dict[str, Json]

_Found: TypeAlias = "LexborNode | Value"
_ADDRESSES = frozenset({"href", "src", "action", "poster", "cite", "data-src"})
_SURROGATE = re.compile("[\ud800-\udfff]")


def extract(capture: Capture, rules: Mapping[str, Rule]) -> list[Record]:
    """None where no rule finds anything. Raises Unreadable past a limit."""
    page = _Extractor(Parsed(capture))
    each = next((rule for rule in rules.values() if rule.takes == "each"), None)
    items: list[_Found] = page.find(each.source) if each else [None]
    if len(items) > MAX_RECORDS:
        raise Unreadable(f"it has {len(items):,} records; the limit is {MAX_RECORDS:,}")
    records: list[Record] = [{} for _ in items]
    for name, rule in rules.items():
        if rule is each:
            found = [[item] for item in items]
        elif each and not rule.of_page and isinstance(rule.source, Css) == isinstance(each.source, Css):
            found = page.find_within(rule.source, items)
        else:
            found = [page.find(rule.source)] * len(items)
        for record, matches in zip(records, found, strict=True):
            values = (value for match in matches if (value := page.value(match, rule)) not in (None, ""))
            record[name] = list(values) if rule.takes == "all" else next(values, None)
    return [record for record in records if any(value not in (None, []) for value in record.values())]


class _Extractor:
    def __init__(self, page: Parsed) -> None:
        self._page = page
        self._budget = Budget()
        self._plain = Plain()

    @cached_property
    def _data(self) -> list[Value]:
        return self._page.json or self._page.linked_data

    def find(self, source: Css | LinkedData | JsonPath) -> list[_Found]:
        if isinstance(source, Css):
            return [*select(self._page.tree, source.selector)] if self._page.tree else []
        return self._in_data(source, self._data)

    def _in_data(self, source: LinkedData | JsonPath, roots: list[Value]) -> list[_Found]:
        if isinstance(source, LinkedData):
            return [*properties(of_type(roots, source.type, self._budget), source.path)]
        return [value for root in roots for value in _in_order(source, root, self._budget)]

    def find_within(self, source: Css | LinkedData | JsonPath, items: list[_Found]) -> list[list[_Found]]:
        if not isinstance(source, Css):
            return [[] if isinstance(item, LexborNode) else self._in_data(source, [item]) for item in items]
        if not source.selector:
            return [[item] for item in items]
        # One search of the page, whose matches each go to the nearest item round them, is linear however they nest.
        found: list[list[_Found]] = [[] for _ in items]
        owners = {item.mem_id: at for at, item in enumerate(items) if isinstance(item, LexborNode)}
        for node in self.find(source):
            if isinstance(node, LexborNode) and (owner := _owner(node, owners)) >= 0:
                found[owner].append(node)
        return found

    def value(self, found: _Found, rule: Rule) -> Json:
        if not isinstance(found, LexborNode):
            return self._plain(found)
        attribute = rule.source.attribute if isinstance(rule.source, Css) else None
        if not (attribute := attribute or ("content" if found.tag == "meta" else None)):
            text, nodes = self._page.text_of(found)
            self._plain.spend(nodes)
            return self._plain(text)
        text = (found.attributes.get(attribute) or "").strip()
        return self._plain(self._page.absolute(text) if text and attribute in _ADDRESSES else text)


def _owner(node: LexborNode, owners: dict[int, int]) -> int:
    """-1 for none. The answer is remembered for the elements on the way."""
    passed, other = [], node
    while other.mem_id not in owners and other.parent is not None:
        passed.append(other.mem_id)
        other = other.parent
    owner = owners.get(other.mem_id, -1)
    owners.update(dict.fromkeys(passed, owner))
    return owner


def _in_order(path: JsonPath, root: Value, budget: Budget) -> Iterable[Value]:
    """The detector's paths select a set of places; here their order in the document matters."""
    holder = [root]
    places = path.select(holder, budget)
    if len(places) < 2:
        return map(value_at, places)
    wanted, found = {(id(container), key) for container, key in places}, []
    stack: list[tuple[int, str | int, Value]] = [(id(holder), 0, root)]
    while stack:
        container, key, value = stack.pop()
        if (container, key) in wanted:
            found.append(value)
        if isinstance(value, dict | list):
            members = value.items() if isinstance(value, dict) else enumerate(value)
            stack += reversed([(id(value), name, member) for name, member in members])
    return found


class Plain:
    """Makes values fit to be written as JSON, until one page has given too much."""

    def __init__(self) -> None:
        self._left = MAX_CHARACTERS

    def spend(self, characters: int) -> None:
        self._left -= characters
        if self._left < 0:
            raise Unreadable(f"its records have more than {MAX_CHARACTERS:,} characters")

    def __call__(self, value: Value) -> Json:
        self.spend(len(value) + _CHARACTERS_A_VALUE if isinstance(value, str) else _CHARACTERS_A_VALUE)
        if isinstance(value, dict):
            return {str(self(name)): self(member) for name, member in value.items()}
        if isinstance(value, list):
            return [self(member) for member in value]
        if isinstance(value, Decimal):
            if abs(value.adjusted()) > 30:
                return str(value)
            return int(value) if value.as_tuple().exponent == 0 else float(value)
        return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) and not value.isascii() else value
