"""Which rules do the work of a job's chain of filters?"""

import re
from collections.abc import Sequence
from typing import Any

from sitewarden.configuration.drafts import Draft, quoted
from sitewarden.configuration.filters import (
    RuleList,
    Translate,
    carry,
    expression,
    jq_path,
    lines_matching,
    lose,
    phrase,
)
from sitewarden.configuration.xpath import as_selector, attribute_test
from sitewarden.errors import InvalidInput

_SELECTING: dict[str, tuple[str, Translate]] = {
    "css": ("selector", str.strip),
    "xpath": ("path", as_selector),
    "jq": ("query", jq_path),
    "element-by-id": ("id", lambda name: attribute_test("id", name)),
    "element-by-class": ("class", lambda name: attribute_test("class", name, "=" if " " in name else "~=")),
    "element-by-style": ("style", lambda style: attribute_test("style", style)),
    "element-by-tag": ("tag", str.strip),
}
# With the option that a bare value stands for.
_MATCHING: dict[str, tuple[RuleList, str]] = {
    "grep": ("only", "re"),
    "keep_lines_containing": ("only", "text"),
    "re.findall": ("only", "pattern"),
    "grepi": ("ignore", "re"),
    "delete_lines_containing": ("ignore", "text"),
    "re.sub": ("ignore", "pattern"),
}
_OPTIONS: dict[str, Translate] = {"re": lines_matching, "text": phrase, "pattern": expression}
_TO_TEXT = ("html2text", "pdf2text", "pypdf")
# The detector reads each of these formats by itself, and disregards its layout.
_NOT_NEEDED = (
    *_TO_TEXT,
    "strip",
    "striplines",
    "beautify",
    "absolute_links",
    "format-json",
    "format-xml",
    "pretty-xml",
)
_PRESENTING = (
    *("sort", "reverse", "remove-duplicate-lines", "remove_repeated", "csv2text", "ical2text", "jsontoyaml"),
    *("sha1sum", "sha256sum", "hexdump", "base64", "ascii85"),
)
_MARKUP = re.compile(r'(?<!\?)(?<!\?P)<[a-zA-Z/!]|\w="|": ')


def carry_filters(draft: Draft, chain: Sequence[Any]) -> None:
    is_text = False
    for item in chain:
        name, given = next(iter(item.items())) if isinstance(item, dict) and item else (str(item), None)
        if name in _SELECTING:
            _select(draft, name, _options(given, _SELECTING[name][0]))
        elif name in _MATCHING:
            _match(draft, name, _options(given, _MATCHING[name][1]), is_text)
        elif name in _PRESENTING:
            draft.note(f"the filter {quoted(name)} is not carried over")
        elif name in ("shellpipe", "execute"):
            lose(draft, "only", f"the filter {quoted(name)}", "commands are never run")
        elif name not in _NOT_NEEDED:
            lose(draft, "only", f"the filter {quoted(name)}", "no rule does the same")
        is_text |= name in _TO_TEXT


def _options(given: object, default: str) -> dict[str, str]:
    options = given if isinstance(given, dict) else {default: given}
    return {key: str(value) for key, value in options.items() if value is not None}


def _select(draft: Draft, name: str, options: dict[str, str]) -> None:
    key, translate = _SELECTING[name]
    outer = draft.fields.get("only", [])

    def inside(source: str) -> str:
        """Each filter works on what the one before has left, while our rules add up."""
        if options.get("method") == "xml":
            raise InvalidInput("it is for XML, which takes a path such as $..title")
        rule = translate(source)
        if not outer:
            return rule
        if name == "jq" and outer[-1].startswith("$"):
            return f"{outer[-1]}{rule[1:]}"
        if name == "jq" or outer[-1].startswith(("$", "text:", "regex:")):
            raise InvalidInput("it works on the output of another kind of filter")
        return " ".join(f":is({part})" if "," in part else part for part in (outer[-1], rule))

    carry(draft, "only", options.pop(key, ""), inside)
    if outer and draft.fields["only"] != outer:
        draft.fields["only"] = draft.fields["only"][-1:]
    if exclude := options.pop("exclude", None):
        carry(draft, "ignore", exclude, translate)
    for option in sorted(options.keys() - {"method", "namespaces"}):
        into: RuleList = "ignore" if option == "sort" else "only"
        lose(draft, into, f"the option {quoted(option)} of {name}", "no rule does the same")


def _match(draft: Draft, name: str, options: dict[str, str], is_text: bool) -> None:
    into, default = _MATCHING[name]
    key = next((key for key in _OPTIONS if key in options), default)

    def translate(source: str) -> str:
        if not is_text and _MARKUP.search(source):
            raise InvalidInput("it looks at the source, and rules see the text")
        if re.search(r"\\[0-9g]", options.get("repl", "")):
            raise InvalidInput("a rule cannot rewrite text")
        if into == "only" and any(rule.startswith(("text:", "regex:")) for rule in draft.fields.get("only", ())):
            raise InvalidInput("it narrows what another has kept, and patterns add up")
        return _OPTIONS[key](source)

    carry(draft, into, options.get(key, ""), translate)
