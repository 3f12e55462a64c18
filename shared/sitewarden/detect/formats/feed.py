"""RSS and Atom, by entry."""

import re
from collections import Counter
from collections.abc import Iterator
from html import unescape
from typing import TYPE_CHECKING

from sitewarden.detect.document import Block, Document, tidy
from sitewarden.detect.formats.body import Body
from sitewarden.detect.formats.limits import collect
from sitewarden.detect.formats.syntax import local_name
from sitewarden.detect.model import Rules
from sitewarden.urls import normalise, resolve

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_FIRST = ("title", "pubDate", "published", "date", "encoded", "content", "description", "summary")
# These move without an edit, or with one that shows elsewhere. Every other element counts, known or not.
_BOOKKEEPING = frozenset(
    {"id", "guid", "updated", "modified", "edited", "comments", "commentRss", "total", "community", "statistics"}
)
_TARGET_ATTRIBUTES = ("href", "url", "src")
_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(/?[a-zA-Z][\w:-]*+)(?=[\s/>])((?:[^<>\"']++|\"[^\"<]*+\"|'[^'<]*+')*+)>", re.DOTALL
)
_TARGET = re.compile(r"""\s(?:href|src|action)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)
_INLINE = frozenset(
    {
        "a",
        "abbr",
        "b",
        "code",
        "del",
        "em",
        "font",
        "i",
        "ins",
        "mark",
        "s",
        "small",
        "span",
        "strong",
        "sub",
        "sup",
        "u",
    }
)


def read_feed(body: Body, rules: Rules) -> Document | None:
    root = body.xml
    if root is None or local_name(root.tag) not in ("rss", "feed", "RDF"):
        return None
    channel = root if local_name(root.tag) == "feed" else next(_children(root, "channel"), None)
    if channel is None:
        return None
    entries = [*_children(channel, "item", "entry"), *(_children(root, "item") if root is not channel else ())]
    if not entries and next(_children(channel, "title"), None) is None:
        return None
    blocks = collect([*_heading(channel), *_entries(entries, body.url)])
    pages = (resolve(body.url, link) for entry in entries if (link := _page(entry)))
    return Document("feed", blocks, links=tuple(dict.fromkeys(filter(None, pages))))


def _children(element: "Element", *names: str) -> Iterator["Element"]:
    return (child for child in element if local_name(child.tag) in names)


def _heading(channel: "Element") -> Iterator[Block]:
    for region, names in (("title", ("title",)), ("header", ("description", "subtitle"))):
        if text := next(filter(None, (tidy(_text(child, [])) for child in _children(channel, *names))), ""):
            yield Block(text, region, f"feed {names[0]}")


def _entries(entries: list["Element"], url: str) -> Iterator[Block]:
    keys = [_identifier(entry, url) for entry in entries]
    uses = Counter(keys)
    for entry, key in zip(entries, keys, strict=True):
        targets: list[str] = []
        fields = sorted(entry, key=_position)
        texts = list(dict.fromkeys(filter(None, (tidy(_text(field, targets)) for field in fields))))
        links = tuple(dict.fromkeys(_address(url, target) for target in targets))
        if text := " — ".join(texts or links):
            yield Block(text, key=key if uses[key] == 1 else "", links=links)


def _identifier(entry: "Element", url: str) -> str:
    identifier = next((tidy(child.text or "") for child in _children(entry, "guid", "id")), "") or _page(entry)
    address, mark, fragment = identifier.partition("#")
    return _address(url, address) + mark + fragment if address.startswith("http") else identifier


def _position(field: "Element") -> tuple[int, str]:
    name = local_name(field.tag)
    return _FIRST.index(name) if name in _FIRST else len(_FIRST), name


def _address(base: str, target: str) -> str:
    url = resolve(base or target, target)  # A saved file has no address of its own.
    return normalise(url) if url else tidy(target)


def _page(entry: "Element") -> str:
    links = (link for link in _children(entry, "link") if link.get("rel", "alternate") == "alternate")
    return next(filter(None, (tidy(link.get("href") or link.text or "") for link in links)), "")


def _text(element: "Element", targets: list[str]) -> str:
    """What a feed reader shows of an element. The addresses in it are added to `targets`."""
    name = local_name(element.tag)
    if name in _BOOKKEEPING or element.get("rel") in ("replies", "edit", "self"):
        return ""
    targets += [element.attrib[attribute] for attribute in _TARGET_ATTRIBUTES if attribute in element.attrib]
    own = element.text or element.get("term") or ""
    if name == "link" and own.strip():
        targets.append(own)
        return ""
    is_plain = "/1999/xhtml}" in element.tag or element.get("type", "text" if "/Atom}" in element.tag else "") == "text"
    pieces = [own if is_plain else _without_markup(own, targets)]
    for child in element:
        gap = "" if local_name(child.tag) in _INLINE else " "
        pieces += [gap, _text(child, targets), gap, child.tail or ""]
    return "".join(pieces)


def _without_markup(html: str, targets: list[str]) -> str:
    """Tags are only skipped: a tree is not needed, and building one is quadratic in a hostile entry's depth."""

    def skip(tag: re.Match[str]) -> str:
        targets.extend(unescape("".join(target)) for target in _TARGET.findall(tag[2] or ""))
        return "" if not tag[1] or tag[1].lstrip("/").lower() in _INLINE else " "

    # Python refuses to convert a number of thousands of digits, and no character has one of more than seven.
    return unescape(_TAG.sub(skip, re.sub(r"&#(?=\d{100})", "&amp;#", html)))
