"""XML, by path and whatever its layout, prefixes and order of attributes."""

from typing import TYPE_CHECKING

from sitewarden.detect.document import Document, tidy
from sitewarden.detect.formats.body import Body
from sitewarden.detect.formats.syntax import local_name
from sitewarden.detect.formats.values import read_values
from sitewarden.detect.jsonpath import Value
from sitewarden.detect.model import Rules

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


def read_xml(body: Body, rules: Rules) -> Document | None:
    root = body.xml
    if root is None:
        return None
    return read_values("xml", [{local_name(root.tag): _value(root, in_prose=False)}], rules)


def _value(element: "Element", *, in_prose: bool) -> Value:
    """Attributes become `@name`, children of one name a list, and text that stands beside either `#text`."""
    is_prose = any(text and not text.isspace() for text in (element.text, *(child.tail for child in element)))
    text = tidy("".join(element.itertext())) if is_prose and not in_prose else ""
    members: dict[str, list[Value]] = {}
    for name, attribute in sorted(element.attrib.items()):
        members.setdefault(f"@{local_name(name)}", []).append(tidy(attribute))
    for child in element:
        value = _value(child, in_prose=in_prose or is_prose)
        if value or not (in_prose or is_prose):
            members.setdefault(local_name(child.tag), []).append(value)
    if not members:
        return text
    if text:
        members["#text"] = [text]
    return {name: values if len(values) > 1 else values[0] for name, values in members.items()}
