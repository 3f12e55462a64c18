"""Which CSS selector picks the same elements as a simple XPath?"""

import re

from sitewarden.errors import InvalidInput

_NAME = r"[A-Za-z][\w-]*"
_TEXT = r"""(?:'[^']*'|"[^"]*")"""
_STEP = re.compile(rf"""(//?)({_NAME}|\*)((?:\[(?:{_TEXT}|[^]'"])*\])*)""")
_PREDICATE = re.compile(rf"""\[((?:{_TEXT}|[^]'"])*)\]""")
_TESTS = {
    re.compile(rf"@({_NAME})\s*=\s*({_TEXT})"): "=",
    re.compile(rf"contains\(\s*@({_NAME})\s*,\s*({_TEXT})\s*\)"): "*=",
    re.compile(rf"starts-with\(\s*@({_NAME})\s*,\s*({_TEXT})\s*\)"): "^=",
    re.compile(rf"contains\(\s*concat\({_TEXT},\s*normalize-space\(@(class)\),\s*{_TEXT}\),\s*({_TEXT})\)"): "~=",
}
_OF_FEEDS = {"rss", "channel", "item", "feed", "entry", "urlset", "url", "loc", "pubdate", "description", "guid"}


def as_selector(xpath: str) -> str:
    return ", ".join(_path(path.strip()) for path in _split(xpath, r"\|"))


def attribute_test(name: str, value: str, operator: str = "=") -> str:
    if (name, operator) in (("id", "="), ("class", "~=")) and re.fullmatch(_NAME, value):
        return f"#{value}" if name == "id" else f".{value}"
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return f'[{name}{operator}"{escaped}"]'


def _split(text: str, separator: str) -> list[str]:
    """But not inside quotes."""
    cuts = [found for found in re.finditer(f"{_TEXT}|({separator})", text) if found[1]]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _path(path: str) -> str:
    path = re.sub(r"//?text\(\)$", "", path).removeprefix(".")
    selector, parent, at = "", "", 0
    while at < len(path) or not selector:
        if not (step := _STEP.match(path, at)):
            raise InvalidInput("only an XPath of elements, attribute tests and positions has a CSS selector")
        axis, tag, at = step[1], step[2].lower(), step.end()
        if tag in _OF_FEEDS:
            raise InvalidInput("it is for XML, which takes a path such as $..title")
        if selector:
            # A browser's parser puts a tbody between the two, and the parser that XPath ran on does not.
            selector += " " if axis == "//" else " > * > " if (parent, tag) == ("table", "tr") else " > "
        tests = "".join(_predicate(text.strip(), tag, n) for n, text in enumerate(_PREDICATE.findall(step[3])))
        selector += tests if tag == "*" and tests else tag + tests
        parent = tag
    return selector


def _predicate(text: str, tag: str, earlier: int) -> str:
    among = "child" if tag == "*" else "of-type"
    # After another test a position counts only the elements that passed it.
    if not earlier and re.fullmatch("[0-9]+", text):
        return f":nth-{among}({text})"
    if not earlier and text == "last()":
        return f":last-{among}"
    return "".join(_test(test.strip()) for test in _split(text, r"\sand\s"))


def _test(text: str) -> str:
    if re.fullmatch(f"@{_NAME}", text):
        return f"[{text[1:]}]"
    for pattern, operator in _TESTS.items():
        if found := pattern.fullmatch(text):
            value = found[2][1:-1]
            return attribute_test(found[1], value.strip() if operator == "~=" else value, operator)
    raise InvalidInput("one of its tests has no equal in CSS")
