"""Is an element kept from visitors' eyes? Only what the page itself says counts: no style sheet is fetched."""

import re

from selectolax.lexbor import LexborNode

from sitewarden.detect.markup.survey import Survey
from sitewarden.detect.recall import recalled

MAX_STYLE_LENGTH = 2000
"""An injected style is short. A longer one is a design, whose rules override each other."""
MAX_HIDING_RULES = 20

_HIDING = re.compile(
    r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden|(?:left|top|text-indent|margin-left)\s*:\s*-\d{4}"
    r"|(?:left|top|text-indent)\s*:\s*-9\d\d|(?:opacity|font-size)\s*:\s*0(?:px|pt|em)?\s*(?:!|;|$))"
    r"|^(?=.*overflow\s*:\s*(?:hidden|auto))(?!.*padding)(?:.*;)?\s*(?:max-)?(?:height"
    r"|width)\s*:\s*[01](?:px)?\s*(?:;|$)",
    re.IGNORECASE | re.DOTALL,
)
_HIDING_CLASS = re.compile(r"(?<!\S)(?:hidden|d-none|is-hidden|hide)(?!\S)")
_SHOWN_ON_SOME_SCREENS = re.compile(r":|\bd-(?:sm|md|lg|xl|print)")
_SIMPLE_SELECTOR = re.compile(r"[a-z]*[.#][a-zA-Z_][\w-]*", re.ASCII)


@recalled
def has_hiding_class(names: str) -> bool:
    return _HIDING_CLASS.search(names) is not None and not _SHOWN_ON_SOME_SCREENS.search(names)


@recalled
def hides(declarations: str) -> bool:
    """What is about to fade in is not hidden."""
    is_animated = "transform" in declarations or "transition" in declarations
    return _HIDING.search(declarations[:1000]) is not None and (not is_animated or "none" in declarations)


def is_hidden(tag: str, attributes: dict[str, str | None]) -> bool:
    style, names = attributes.get("style"), attributes.get("class")
    if not (
        "hidden" in attributes or tag == "noscript" or (style and hides(style)) or (names and has_hiding_class(names))
    ):
        return False
    # Some pages hide all of themselves until their scripts have run.
    return tag not in ("html", "body")


def hide_by_style(survey: Survey) -> None:
    """Give the `hidden` attribute to what a short style element hides by class or id."""
    if not _hidden_by(survey.tagged["style"]):
        return
    if selectors := _hidden_by(survey.tree.css("style:not([media]):not(noscript style)")):
        for node in survey.tree.css(", ".join(selectors)):
            if "display" not in (node.attrs.get("style") or ""):
                node.attrs["hidden"] = ""


def _hidden_by(styles: list[LexborNode]) -> list[str]:
    sheets = (style.text() for style in styles)
    rules = [
        rule.partition("{")
        for sheet in sheets
        if len(sheet) < MAX_STYLE_LENGTH and "@" not in sheet
        for rule in sheet.split("}")
    ]
    names = [
        name.strip() for selectors, _, declarations in rules if hides(declarations) for name in selectors.split(",")
    ]
    return [name for name in names if _SIMPLE_SELECTOR.fullmatch(name)][:MAX_HIDING_RULES]
