"""How is a `mute` or `matters` rule written? As any other rule, or in six forms of their own."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

from sitewarden.detect.document import tidy
from sitewarden.detect.patterns import Pattern, parse_pattern
from sitewarden.errors import InvalidInput

NUMBER = r"[-+−]?\pN+(?:[.,:'’]\pN+| \pN\pN\pN)*[kKM]?"
SKIP = "…"

MUTABLE_TYPES = frozenset(
    {"text_added", "text_changed", "text_moved", "text_removed", "hidden_text_added", "title_changed", "link_changed"}
    | {"image_changed", "metadata_changed", "content_changed", "control_changed", "price_changed"}
    | {"availability_changed", "page_added", "page_removed", "page_unreachable", "page_recovered"}
)
"""The others are security facts, or say that a rule of the user's has fired or stopped working."""

_TEMPLATE_PART = re.compile(r"(\{(?:number|word|text)\}| ?(?:…|\.\.\.) ?)")
_COUNTED = re.compile(r"^( [a-z]{2,}?)s?\b")

Kind = Literal["marked", "pattern", "after", "entry", "link", "type", "items"]


class Form(NamedTuple):
    kind: Kind
    """A selector or a path is `marked`: the reader of the page finds what it stands for."""
    value: str = ""
    """Of a pattern, a text that each match holds, which spares most blocks the search. Of `items`, their rule."""
    pattern: Pattern | None = None


@lru_cache(maxsize=1024)
def parse_claim(rule: str) -> Form:
    word, colon, rest = rule.strip().partition(":")
    if not colon or word not in ("text", "regex", "like", "after", "entry", "link", "type", "items"):
        return Form("marked")
    if word in ("text", "regex"):
        return Form("pattern", pattern=parse_pattern(rule.lstrip()))
    if not (value := tidy(rest)):
        raise InvalidInput(f"nothing follows {word}:")
    match word:
        case "items":
            is_pattern = value.startswith(("text:", "regex:"))
            return Form("items", rest.strip(), parse_pattern(rest.strip()) if is_pattern else None)
        case "like":
            pattern = replace(parse_pattern(f"regex:^{_expression(value)}$"), source=rule)
            words = re.findall(r"\w+", " ".join(_TEMPLATE_PART.split(value)[::2]))
            return Form("pattern", max(words, key=len, default="").removesuffix("s"), pattern)
        case "after":
            return Form("after", value.casefold())
        case "entry":
            return Form("entry", value)
        case "link":
            if not re.match(r"https?://[^/]+/", value):
                raise InvalidInput("give the start of the link with its host, as in link:https://example.com/out?")
            return Form("link", value)
    from sitewarden.change_types import check_change_type

    return Form("type", check_change_type(value))


def marked_by(rule: str) -> str | None:
    """The selector or path in a rule."""
    form = parse_claim(rule)
    return rule if form.kind == "marked" else form.value if form.kind == "items" and not form.pattern else None


def escaped(text: str) -> str:
    """For an expression. Spaces stay as they are, so that it can be read."""
    return re.sub(r"[][\\.+*?(){}|^$]", r"\\\g<0>", text)


def _expression(template: str) -> str:
    """In a row, nothing that varies reaches into the next cell."""
    anything = "[^|]*?" if " | " in template else ".*?"
    holes = {"{number}": f"({NUMBER})", "{word}": r"(\S+?)", "{text}": f"({anything})"}
    parts = _TEMPLATE_PART.split(template)
    if holes.keys().isdisjoint(parts):
        raise InvalidInput("it must say what varies with {number}, {word} or {text}, as in 'like:{number} sold …'")
    pieces = [holes.get(part, anything) if at % 2 else escaped(part) for at, part in enumerate(parts)]
    for at in (at for at in range(2, len(parts), 2) if parts[at - 1] == "{number}"):
        pieces[at] = _COUNTED.sub(r"\1(s?)", pieces[at])  # One boat, two boats.
    return "".join(pieces)
