"""How does untrusted JSON or XML become a tree, within the limits? Text that is neither gives None."""

import json
import re
from decimal import Decimal
from typing import TYPE_CHECKING

from sitewarden.detect.document import tidy
from sitewarden.detect.formats.limits import MAX_DEPTH, MAX_ITEMS, check_limit
from sitewarden.detect.jsonpath import Value

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_BETWEEN_VALUES = re.compile(r"[\s\x1a\x1e]*")
_CDATA = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)
_OTHER_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)(\w{1,32};)")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});)")
_FORBIDDEN_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def parse_json(text: str) -> list[Value] | None:
    """A list that holds the root. Several values in a row, as in JSON Lines, are read as one array."""
    text = text.lstrip().removeprefix(")]}'").removeprefix(",")  # Some APIs start so, to stop use as a script.
    if sum(map(text.count, ",[{")) > MAX_ITEMS:
        outside_strings = "".join(text.replace("\\\\", "").replace('\\"', "").split('"')[::2])
        check_limit(sum(map(outside_strings.count, ",[{")), MAX_ITEMS, "values")
    decoder = json.JSONDecoder(
        object_pairs_hook=_object, parse_float=Decimal, parse_int=Decimal, parse_constant=str, strict=False
    )
    values: list[Value] = []
    at = 0
    try:
        while (gap := _BETWEEN_VALUES.match(text, at)) and gap.end() < len(text):
            value, at = decoder.raw_decode(text, gap.end())
            values.append(value)
            check_limit(len(values), MAX_ITEMS, "values")
    except RecursionError:
        check_limit(MAX_DEPTH + 1, MAX_DEPTH, "levels of nesting")
    except (ValueError, ArithmeticError):
        return None
    _check_depth(values)
    return [values] if len(values) > 1 else values or None


def _object(pairs: list[tuple[str, Value]]) -> dict[str, Value]:
    members = {tidy(name): value for name, value in pairs}
    if len(members) == len(pairs):
        return members
    # A name that is used twice keeps both of its values, or an edit to the first would go unseen.
    repeated: dict[str, list[Value]] = {}
    for name, value in pairs:
        repeated.setdefault(tidy(name), []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in repeated.items()}


def _check_depth(level: list[Value]) -> None:
    depth = 0
    while containers := [value for value in level if isinstance(value, dict | list)]:
        depth += 1
        check_limit(depth, MAX_DEPTH, "levels of nesting")
        level = [value for each in containers for value in (each.values() if isinstance(each, dict) else each)]


class _DeclaresEntities(Exception):
    pass


def parse_xml(text: str) -> "Element | None":
    """The root, with names as `namespace}name`. A file that declares entities gives None, so none is ever expanded."""
    from xml.etree.ElementTree import TreeBuilder
    from xml.parsers import expat

    check_limit(text.count("<") - text.count("</"), MAX_ITEMS, "elements")
    # Expat reads a whole start tag before the count below sees any of it.
    check_limit(text.count('="') + text.count("='"), MAX_ITEMS, "attributes")
    builder = TreeBuilder()
    depth = attribute_count = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth, attribute_count
        depth += 1
        attribute_count += len(attributes)
        check_limit(attribute_count, MAX_ITEMS, "attributes")
        check_limit(depth, MAX_DEPTH, "levels of nesting")
        builder.start(name, attributes)

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(name)

    def refuse(*declaration: object) -> None:
        raise _DeclaresEntities

    parser = expat.ParserCreate(namespace_separator="}")
    parser.buffer_text = True
    parser.specified_attributes = True  # A default from the DTD would be copied into every element.
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    parser.EntityDeclHandler = refuse
    # A namespace is copied into every name that uses it.
    parser.StartNamespaceDeclHandler = lambda _, uri: check_limit(len(uri or ""), 256, "characters in a namespace")
    try:
        parser.Parse(_mend(text), True)
    except (expat.ExpatError, _DeclaresEntities):
        return None
    return builder.close()


def _mend(text: str) -> str:
    """Put right what feeds commonly get wrong: space before the declaration, a bare `&`, and the entities of HTML."""
    from html.entities import html5

    def by_number(entity: re.Match[str]) -> str:
        return "".join(f"&#{ord(character)};" for character in html5.get(entity[1], "")) or entity[0]

    parts = _CDATA.split(_FORBIDDEN_IN_XML.sub("", text).lstrip())
    parts[::2] = [_BARE_AMPERSAND.sub("&amp;", _OTHER_ENTITY.sub(by_number, part)) for part in parts[::2]]
    return "".join(parts)


def local_name(name: str) -> str:
    return name.rpartition("}")[2]
