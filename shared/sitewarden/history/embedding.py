"""How do a page's style sheets, images and fonts get into its copy, so that a browser asks for none of them?"""

import re
from base64 import b64encode
from collections.abc import Mapping
from urllib.parse import quote

from sitewarden.detect import Capture
from sitewarden.detect.decoding import decode
from sitewarden.urls import resolve

MAX_EMBEDDED = 20_000_000
"""Characters. What is used twice counts twice."""
MAX_IMPORT_DEPTH = 4
MAX_SHEETS = 300

_MEDIA_TYPE = re.compile(r"(?:image|font)/[\w.+-]+|application/(?:[\w.-]*font[\w.-]*|octet-stream)", re.ASCII)
_STRING = r""""(?:[^"\\\n]|\\.)*+"?+|'(?:[^'\\\n]|\\.)*+'?+"""
_URL = rf"""url\(\s*+(?:{_STRING}|[^()'"\s]*+)\s*+\)"""
_REFERENCE = re.compile(
    rf"(?P<comment>/\*.*?(?:\*/|\Z))|@import\s*+(?P<sheet>{_URL}|{_STRING})(?P<conditions>[^;{{}}]*+);?"
    rf"|(?P<url>{_URL})|{_STRING}",
    re.IGNORECASE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})[ \t\n\f]?|(.)|\Z)", re.DOTALL)
_FETCHING = re.compile(r"(?:url|src|image|image-set|expression)(?=\()|(?<=@)import", re.IGNORECASE)
_LAYER = re.compile(r"layer\b(?:\(([^()]*)\))?", re.IGNORECASE)
_FRAGMENT = re.compile(r"#[\w.:-]*")
# Elsewhere a browser may take a fragment for an image, and ask for the page itself.
_TAKES_A_FRAGMENT = re.compile(r"(?:^|[;{\s])(?:fill|stroke|clip-path|marker[\w-]*)\s*:\s*$|^$")


class Embedder:
    """Works for one page."""

    def __init__(self, assets: Mapping[str, Capture]) -> None:
        self.missing: dict[str, None] = {}
        """The URLs that were asked for and not given, in order."""
        self._assets = assets
        self._room = MAX_EMBEDDED
        self._sheets = 0

    def file(self, base: str, reference: str) -> str | None:
        """An image or a font, as a `data:` URL."""
        if reference.lstrip()[:5].lower() == "data:":
            return quote(reference.strip(), safe="%+,/:;=", errors="replace")
        if not (asset := self._asset(base, reference)):
            return None
        media_type = (asset.header("content-type") or "").partition(";")[0].strip().lower()
        known = media_type if _MEDIA_TYPE.fullmatch(media_type) else "application/octet-stream"
        return f"data:{known};base64,{b64encode(asset.body).decode()}"

    def sheet(self, base: str, reference: str, depth: int = 0) -> str:
        self._sheets += 1
        if depth > MAX_IMPORT_DEPTH or self._sheets > MAX_SHEETS or not (asset := self._asset(base, reference)):
            return ""
        return self.css(asset.url, decode(asset.body, asset.header("content-type")), depth)

    def css(self, base: str, text: str, depth: int = 0) -> str:
        """Whatever is not understood as a reference is disarmed, so a browser that reads it otherwise finds none."""
        pieces, at = [], 0
        for found in _REFERENCE.finditer(text):
            if found["comment"]:
                replacement = "/**/"
            elif found["url"]:
                reference = _target(found["url"])
                is_local = _TAKES_A_FRAGMENT.search(text[max(0, found.start() - 30) : found.start()])
                target = reference if is_local and _FRAGMENT.fullmatch(reference) else self.file(base, reference)
                # It has no quote, space or bracket, so it is one URL wherever it stands.
                replacement = f"url({target})" if target else "none"
            elif found["sheet"]:
                replacement = _under(
                    _disarmed(found["conditions"]), self.sheet(base, _target(found["sheet"]), depth + 1)
                )
            else:
                continue
            pieces += [_disarmed(text[at : found.start()]), replacement]
            at = found.end()
        return "".join([*pieces, _disarmed(text[at:])]).replace("</", "<\\/")

    def _asset(self, base: str, reference: str) -> Capture | None:
        if reference.strip()[:1] in ("", "#") or not (url := resolve(base, reference)):
            return None
        if (asset := self._assets.get(url)) is None:
            self.missing[url] = None
        elif (size := len(asset.body) * 4 // 3) <= self._room:
            self._room -= size
            return asset
        return None


def _target(token: str) -> str:
    inner = token[4:-1].strip() if token[0] in "uU" else token
    return _ESCAPE.sub(_character, inner[1:-1] if inner.startswith(("'", '"')) else inner)


def _under(conditions: str, rules: str) -> str:
    """The spaces keep an imported sheet's ends from joining their neighbours to make a new word."""
    if media := _LAYER.sub(" ", conditions).strip():
        rules = f"@media {media} {{ {rules} }}"
    if layer := _LAYER.search(conditions):
        rules = f"@layer {layer[1] or ''} {{ {rules} }}"
    return f" {rules} "


def _character(escape: re.Match[str]) -> str:
    return chr(min(int(escape[1], 16), 0x10FFFF)) if escape[1] else escape[2] or ""


def _spelled_out(escape: re.Match[str]) -> str:
    character = _character(escape)
    if character.isascii() and (character.isalpha() or character in ("-", "")):
        return character
    return f"\\{escape[1]} " if escape[1] else escape[0]


def _disarmed(text: str) -> str:
    """No function or rule that fetches keeps its name, not even in a string. Escapes could spell one."""
    return _FETCHING.sub("unfetched", _ESCAPE.sub(_spelled_out, text) if "\\" in text else text)
