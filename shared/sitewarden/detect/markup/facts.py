"""What does an element tell of the page, besides its text?"""

import re
from collections.abc import Callable, Iterator

from selectolax.lexbor import LexborNode

from sitewarden.detect.document import tidy
from sitewarden.detect.markup.scope import Attributes
from sitewarden.detect.markup.targets import Targets, refresh_target
from sitewarden.detect.recall import recalled

Found = Iterator[tuple[str, str, str]]
"""The kind, key and value of each fact."""

_RUNNABLE = re.compile(r"|module|importmap|.*(?:java|ecma|j|live)script.*")
# Not as a value, as in `max-image-preview: none`.
NOINDEX = re.compile(r"noindex|(?<!:)(?<!: )\bnone\b", re.IGNORECASE)
_METADATA = frozenset({"description", "keywords", "author", "og:title", "og:description", "og:image"})
_CARD_FIELDS = {
    "card number": r"cc.?num|card.?(?:num|no\b)|credit.?card|\bpan\b|kartennummer"
    r"|num[eé]ro.?(?:de.?)?(?:carte|tarjeta)",
    "card security code": r"cc.?csc|cvv|cvc|card.?(?:code|verif)|security.?code",
    "card expiry": r"cc.?exp|card.?exp|exp\w*.?(?:month|year)",
}
_CARD_FIELD = [(name, re.compile(pattern, re.IGNORECASE)) for name, pattern in _CARD_FIELDS.items()]
_PAYEE_FIELD = re.compile(
    r"business|receiver(?:_?email)?|payee\w*|merchant_?(?:id|account)?|iban|wallet\w*|hosted_button_id|beneficiary\w*"
    r"|(?:bank|destination|to)_?account\w*|account_?(?:number|no)|pay_?to\w*",
    re.IGNORECASE,
)


def _script(node: LexborNode, attributes: Attributes, targets: Targets) -> Found:
    if source := attributes.get("src") or attributes.get("href") or attributes.get("xlink:href"):
        yield "script", tidy(attributes.get("integrity") or ""), targets.target(source)
    elif _RUNNABLE.fullmatch((attributes.get("type") or "")[:100].strip().lower()) and (code := node.text().strip()):
        yield "inline", "", code


def _form(node: LexborNode, attributes: Attributes, targets: Targets) -> Found:
    yield "form", "", targets.target(attributes.get("action") or targets.page)


def _control(node: LexborNode, attributes: Attributes, targets: Targets) -> Found:
    if action := attributes.get("formaction"):
        yield "form", "", targets.target(action)
    if node.tag != "input":
        return
    kind, name = (attributes.get("type") or "").lower(), attributes.get("name") or ""
    if kind == "password":
        yield "field", "", "password"
    elif kind == "hidden":
        if _PAYEE_FIELD.fullmatch(name):
            yield "payee", name, tidy(attributes.get("value") or "")
    elif kind not in ("radio", "checkbox", "submit", "button"):
        names = " ".join(attributes.get(each) or "" for each in ("name", "id", "autocomplete", "placeholder"))[:300]
        if field := _card_field(names):
            yield "field", "", field


@recalled
def _card_field(names: str) -> str | None:
    return next((field for field, pattern in _CARD_FIELD if pattern.search(names)), None)


def _frame(node: LexborNode, attributes: Attributes, targets: Targets) -> Found:
    if document := attributes.get("srcdoc"):
        yield "inline", "srcdoc", document
    source = attributes.get("src") or attributes.get("data") or attributes.get("data-src")
    if source and source != "about:blank":
        yield "frame", "", targets.target(source)


def _base(node: LexborNode, attributes: Attributes, targets: Targets) -> Found:
    if attributes.get("href"):
        yield "base", "", targets.target(targets.base)


def _link(node: LexborNode, attributes: Attributes, targets: Targets) -> Found:
    relations, reference = (attributes.get("rel") or "").lower().split(), attributes.get("href")
    if reference and "stylesheet" in relations:
        yield "stylesheet", "", targets.target(reference)
    elif reference and "canonical" in relations:
        yield "metadata", "canonical", targets.target(reference)


def _meta(node: LexborNode, attributes: Attributes, targets: Targets) -> Found:
    content = attributes.get("content") or ""
    name = (attributes.get("name") or attributes.get("property") or attributes.get("http-equiv") or "").lower()
    if name in _METADATA and (content := tidy(content)):
        yield "metadata", name, targets.target(content) if name == "og:image" else content
    elif name in ("robots", "googlebot", "bingbot", "sitewarden") and NOINDEX.search(content):
        yield "noindex", "", "noindex"
    elif name == "refresh" and (target := refresh_target(content)):
        yield "refresh", "", targets.target(target)
    elif name == "content-security-policy":
        yield "policy", name, tidy(content)


FACTS_OF_TAG: dict[str, Callable[[LexborNode, Attributes, Targets], Found]] = {
    "script": _script,
    "form": _form,
    "input": _control,
    "button": _control,
    "iframe": _frame,
    "frame": _frame,
    "embed": _frame,
    "object": _frame,
    "base": _base,
    "link": _link,
    "meta": _meta,
}
