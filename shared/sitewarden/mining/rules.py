"""Which records are extracted from a website's pages? Each field has a name and a rule."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from sitewarden.detect.css import parse_selector
from sitewarden.detect.jsonpath import JsonPath, parse_path
from sitewarden.detect.rules import MAX_RULE_LENGTH, MAX_RULES
from sitewarden.errors import InvalidInput

MAX_NAME_LENGTH = 64
PAGE_COLUMN = "url"
"""Every record names its page under this name, or as `page_url` if a rule has taken it."""

_NAME = re.compile(rf"\w[\w .-]{{0,{MAX_NAME_LENGTH - 1}}}")
_PREFIX = re.compile(r"\s*(each|all|page):\s*")
_WANTED = re.compile(r"(?:(?<!\\)@([\w:.-]+)|::attr\(([\w:.-]+)\)|::text)\Z")
_LINKED_DATA = re.compile(r"json-?ld(?::\s*|\Z)", re.IGNORECASE)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Css:
    selector: str
    """Empty for the element that the record was made for."""
    attribute: str | None


@dataclass(frozen=True, slots=True)
class LinkedData:
    type: str
    """`*` stands for any."""
    path: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Rule:
    source: Css | LinkedData | JsonPath
    takes: Literal["first", "all", "each"]
    of_page: bool
    """It looks at the whole page, although `each` has cut that into records."""


def parse_rule(text: str) -> Rule:
    prefixes = set()
    while found := _PREFIX.match(text):
        prefixes.add(found[1])
        text = text[found.end() :]
    if "each" in prefixes and len(prefixes) > 1:
        raise InvalidInput("each: goes with no other prefix")
    takes: Literal["first", "all", "each"] = "each" if "each" in prefixes else "all" if "all" in prefixes else "first"
    return Rule(_source(text.strip()), takes, "page" in prefixes)


def _source(text: str) -> Css | LinkedData | JsonPath:
    if text.startswith(("$", "json:")):
        return parse_path(text)
    if found := _LINKED_DATA.match(text):
        kind, *path = (text[found.end() :] or "*").split(".")
        if not all(re.fullmatch(r"[\w@:*-]+", part) for part in (kind, *path)):
            raise InvalidInput("give a type and its properties, as in jsonld:Product.offers.price")
        return LinkedData(kind, tuple(path))
    wanted = _WANTED.search(text)
    selector = text[: wanted.start()].strip() if wanted else text
    if selector or not wanted:
        try:
            parse_selector(selector)
        except InvalidInput as error:
            # The detector's advice names its own kinds of rule.
            advice = "give one such as h1, a@href or all:.tag, or jsonld:Product.name, or a JSON path"
            raise InvalidInput(re.sub("start it with text:.*", advice, str(error))) from None
    attribute = wanted and (wanted[1] or wanted[2])
    return Css(selector, attribute.lower() if attribute else None)


def parse_rules(fields: Mapping[str, str]) -> dict[str, Rule]:
    """Raises InvalidInput for the first that cannot be used."""
    if len(fields) > MAX_RULES:
        raise InvalidInput(f"there are {len(fields)} extraction rules; the limit is {MAX_RULES}")
    rules = {name: _parse_field(name, text) for name, text in fields.items()}
    repeating = [name for name, rule in rules.items() if rule.takes == "each"]
    if len(repeating) > 1:
        raise InvalidInput(f"{repeating[0]!r} and {repeating[1]!r} both start with each:, and only one rule may")
    for name, rule in rules.items():
        is_inside = repeating and rule.takes != "each" and not rule.of_page
        has_element = is_inside and isinstance(rules[repeating[0]].source, Css)
        if isinstance(rule.source, Css) and not rule.source.selector and not has_element:
            raise InvalidInput(f"the rule for {name!r} has no selector, and there is no each: element to take it from")
    return rules


def _parse_field(name: str, text: str) -> Rule:
    if not _NAME.fullmatch(name) or name == f"page_{PAGE_COLUMN}":
        raise InvalidInput(
            f"{name[:80]!r} cannot name a field; use up to {MAX_NAME_LENGTH} letters, digits, spaces, _, . and -,"
            f" and not page_{PAGE_COLUMN}"
        )
    if len(text) > MAX_RULE_LENGTH:
        raise InvalidInput(f"the rule for {name!r} has {len(text)} characters; the limit is {MAX_RULE_LENGTH}")
    try:
        if _NOT_TEXT.search(text):
            raise InvalidInput("it holds bytes that are not text")
        return parse_rule(text)
    except InvalidInput as error:
        raise InvalidInput(f"the rule {text!r} for {name!r} cannot be used: {error}") from None


def _checked(fields: dict[str, str]) -> dict[str, str]:
    parse_rules(fields)
    return fields


def from_options(pairs: Iterable[str] | None) -> dict[str, str]:
    """The fields that `NAME=RULE` options or lines give, checked."""
    fields: dict[str, str] = {}
    for pair in pairs or ():
        name, sign, rule = (part.strip() for part in pair.partition("="))
        if not sign:
            raise InvalidInput(f"{pair[:80]!r} is not NAME=RULE, as price=.price is")
        if name in fields:
            raise InvalidInput(f"the field {name[:80]!r} is given twice")
        fields[name] = rule
    return _checked(fields)


StoredExtraction = dict[str, str]
Extraction = Annotated[dict[str, str], Field(max_length=MAX_RULES), AfterValidator(_checked)]
"""As a user gives it."""
