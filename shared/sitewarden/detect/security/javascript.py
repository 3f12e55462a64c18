"""What is the code of a script, apart from the values that it is given?

This is a lexer and no parser. Where it misreads, code is taken for a string or the reverse; a changed string is
still compared, so the cost is a lower severity and not silence.
"""

import json
import re
from typing import NamedTuple

from sitewarden.detect.addresses import looks_random, without_build
from sitewarden.detect.recall import recalled

_LEXEME = re.compile(
    r"""(?P<comment>/\*.*?(?:\*/|\Z)|(?<![:\\])//[^\n\r\u2028\u2029]*+|<!--(?=\s*\n))"""
    r"""|(?P<string>"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\$]++|\\.|\$(?!\{))*+`)"""
    r"""|(?P<template>`(?:[^`\\]++|\\.)*+`?)"""
    r"""|(?P<pattern>(?:(?<=[(,=:\[!&|?;])|(?<=[(,=:\[!&|?;] ))/(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]"""
    r"""|\\.){0,100}+\]){1,300}+/)"""
    r"""|(?P<number>(?:(?<=[:,\[(= ])-)?\.?\d[\w.]*+(?:(?<=e)[+-]\d+)?|(?:true|false|null|undefined)\b|![01]\b)"""
    r"""|(?P<name>[\w$]++)|(?P<sign>\S)""",
    re.DOTALL,
)
_JSON_START = re.compile(r'[=(,:]\s{0,20}(?=\{\s{0,50}")')
_JSON = json.JSONDecoder()
_MAX_MISSES = 10
_ENCLOSURES = {"'": "'", "`": "`", "/*": "*/"}
_RUNS_ITS_ARGUMENT = frozenset({"eval", "atob", "Function", "unescape", "execScript", "fromCharCode"})
_PER_REQUEST = re.compile(r"[\w+/=~%-]{12,}|\w++(?:[.:+-]\w++)*+", re.ASCII)
VALUE = "\0"
_ASSIGNMENTS = re.compile(r"(?:(?:[\w$]++ |[.,] )*+(?:\0 )?= (?:(?:[\w$]++ |\. )++\| \| )?\0 )*+")
_ACTS = re.compile(r"location|href|src|action|HTML|document|cookie|\bon[a-z]+ =")


class Literal(NamedTuple):
    name: str
    """The key, variable or function before it."""
    text: str
    in_data: bool
    """It is the value of a property, or stands in an array of nothing but values."""
    is_key: bool


class Script(NamedTuple):
    shape: str
    """The code, with each value and each structure of values as one sign, and without minified names."""
    strings: tuple[Literal, ...]

    @property
    def only_assigns(self) -> bool:
        """It gives plain values to variables, and none to a property by which a browser acts."""
        return _ASSIGNMENTS.fullmatch(f"{self.shape} ") is not None and not _ACTS.search(self.shape)


def lexemes(code: str) -> list[str]:
    """The script less its comments and spacing."""
    return [found[0] for found in _LEXEME.finditer(code) if found.lastgroup != "comment"]


def without_json(code: str) -> tuple[str, list[str]]:
    """The script with its JSON objects emptied, and their text. Most large scripts are little else."""
    rest, data = [], []
    kept = at = misses = 0
    opened = [(start, end) for sign, end in _ENCLOSURES.items() if (start := code.find(sign)) >= 0]
    while misses < _MAX_MISSES and (found := _JSON_START.search(code, at)):
        try:
            at = _JSON.raw_decode(code, found.end())[1]
        except (ValueError, RecursionError):
            at, misses = found.end(), misses + 1
            continue
        text = code[found.end() : at]
        # What looks like JSON may stand in a string or a comment, end that, and go on as code.
        if not any(start < found.end() and end in text for start, end in opened):
            rest.append(code[kept : found.end()])
            data.append(text.replace("\\/", "/"))
            kept = at
    return "{}".join([*rest, code[kept:]]), data


@recalled
def read_script(code: str) -> Script:
    shape: list[str] = []
    strings: list[Literal] = []
    opened: list[tuple[int, int]] = []
    data: list[tuple[int, int]] = []
    code_at, name, raw_depth = -1, "", 0
    for found in _LEXEME.finditer(code):
        kind, text = found.lastgroup, found[0]
        if kind == "comment":
            continue
        if kind in ("string", "number") and not raw_depth:
            if kind == "string":
                is_key = code.startswith(":", found.end()) and shape[-1:] != ["?"]
                strings.append(Literal(name, text[1:-1].replace("\\/", "/"), shape[-2:] == [VALUE, ":"], is_key))
                name = text[1:-1] if is_key else name
            shape.append(VALUE)
        elif kind == "name" and opened and code.startswith(":", found.end()):
            name = text
            shape.append(VALUE)
        elif text in "[{":
            opened.append((len(shape), len(strings)))
            shape.append(text)
        elif text in "]}" and opened and opened[-1][0] > code_at:
            start, first = opened.pop()
            shape[start:] = [VALUE]
            while data and data[-1][0] >= first:
                data.pop()
            data.append((first, len(strings)))
        else:
            raw_depth = _raw_depth(raw_depth, text, shape)
            name = text if kind == "name" else name
            del opened[len(opened) - (text in "]}") :]
            code_at = code_at if text in ",:" else len(shape)
            shape.append(_spelling(kind, text))
    for first, last in data:
        strings[first:last] = [literal._replace(in_data=True) for literal in strings[first:last]]
    return Script(" ".join(sign for sign in shape if sign != ";"), tuple(strings))


def _raw_depth(depth: int, text: str, shape: list[str]) -> int:
    """What is handed to `eval` or `atob` is code, and stays in the shape."""
    if text == "(" and (depth or (shape and shape[-1] in _RUNS_ITS_ARGUMENT)):
        return depth + 1
    return depth - 1 if depth and text == ")" else depth


def _spelling(kind: str | None, text: str) -> str:
    return _name_spelling(text) if kind == "name" else without_tokens(text) if kind == "template" else text


@recalled
def _name_spelling(name: str) -> str:
    # Frameworks end their own globals with the id of the build.
    name = re.sub(r"^(__[a-z]+_)[a-z0-9]{5,8}$", r"\1", name)
    return "_" if len(name) <= 2 else re.sub(r"[0-9a-f]*\d[0-9a-f]{5,}\w*|\d+", "0", name)


@recalled
def without_tokens(text: str) -> str:
    """A string with a sign for each number, time and token in it."""
    if re.fullmatch(r"(?=.*[A-Z].*[A-Z])(?=.*[a-z])(?![A-Za-z][a-z]{3})[\w+/=-]{8,200}", text):
        return VALUE
    if re.fullmatch(r"[\w./-]{1,300}\.(?:m?js|css)", text):
        text = without_build(f"https://site/{text}", nameless=True).removeprefix("https://site/")
    return _PER_REQUEST.sub(_mask, text)


def _mask(found: re.Match[str]) -> str:
    text = found[0]
    prefix = word[0] if (word := re.match(r"(?:[a-z]{3,12}[_-])+", text)) else ""
    rest = text.removeprefix(prefix)
    is_token = looks_random(rest) or re.search(r"(?<![^\W_])(?=[a-z]*\d)[a-z0-9]{16}", rest)
    return prefix + (VALUE if is_token else re.sub(r"[A-Za-z0-9]+", _mask_figures, rest))


def _mask_figures(found: re.Match[str]) -> str:
    return found[0] if found[0].isalpha() else VALUE
