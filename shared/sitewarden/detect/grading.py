"""What type and severity does a real edit of one block have, and why?"""

import re
from collections.abc import Callable
from typing import NamedTuple

from sitewarden.detect.document import Block
from sitewarden.detect.findings import excerpt
from sitewarden.detect.tampering import Grade
from sitewarden.severity import Severity

FACT_KEY = "\0"
"""Starts the key of a block that stands for a fact, such as a description or a product's price."""

_CURRENCY = r"[$€£¥₹₽₩]|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|zł|kr|руб)\b|[円元원]"
_PRICE = re.compile(rf"(?:{_CURRENCY}) ?\d[\d.,]*\d?|(?<![\d.,])\d[\d.,]{{0,20}}+ ?(?:{_CURRENCY})")
_CONTACT = re.compile(
    r"\+\d[\d ()./-]{7,20}\d|\(?\b0?\d{2,4}\)?[ -]\d{3,4}[ -]\d{3,4}\b|(?<![\w.+-])[\w.+-]{1,64}@[\w.-]+\w"
)
_FACTS = {
    "price": ("price_changed", Severity.MEDIUM, "The price in the page's product data"),
    "availability": ("availability_changed", Severity.MEDIUM, "The availability in the page's product data"),
    "metadata": ("metadata_changed", Severity.LOW, "The page's metadata"),
    "bytes": ("content_changed", Severity.LOW, "Content that cannot be read as text"),
}
FACT_KINDS = tuple(_FACTS)


class Change(NamedTuple):
    old: Block | None
    new: Block | None

    @property
    def block(self) -> Block:
        block = self.new or self.old
        assert block is not None
        return block

    @property
    def verb(self) -> str:
        return "added" if self.old is None else "removed" if self.new is None else "changed"

    def differs_in(self, pattern: re.Pattern[str]) -> bool:
        return bool(self.old and self.new and pattern.findall(self.old.text) != pattern.findall(self.new.text))


def _fact(change: Change) -> Grade | None:
    if not change.block.key.startswith(FACT_KEY):
        return None
    kind, severity, what = _FACTS[change.block.key[1:].partition(" ")[0]]
    return kind, severity if change.verb == "changed" else Severity.LOW, f"{what} was {change.verb}."


def _title(change: Change) -> Grade | None:
    is_title = change.block.region == "title"
    return ("title_changed", Severity.LOW, f"The title was {change.verb}.") if is_title else None


def _image(change: Change) -> Grade | None:
    is_image = change.block.tag == "img"
    return ("image_changed", Severity.LOW, f"An image or its description was {change.verb}.") if is_image else None


def _visibility(change: Change) -> Grade | None:
    old, new = change
    if old and new and old.hidden != new.hidden:
        return "text_changed", Severity.LOW, "Text was hidden." if new.hidden else "Hidden text is now shown."
    if new and new.hidden and old is None and (" " in new.text or not new.text.isascii()):
        return "hidden_text_added", Severity.MEDIUM, "Text was added that visitors cannot see."
    return None


def _control(change: Change) -> Grade | None:
    old, new = change
    if (
        old
        and new
        and old.text != new.text
        and old.text.replace(" [disabled]", "") == new.text.replace(" [disabled]", "")
    ):
        state = "disabled" if len(new.text) > len(old.text) else "enabled"
        return "control_changed", Severity.MEDIUM, f"A button or field is now {state}."
    return None


def _text(change: Change) -> Grade:
    block = change.block
    severity, what = Severity.LOW, "A heading" if re.fullmatch(r"h\d", block.tag) else "Text"
    if change.differs_in(_PRICE):
        severity, what = Severity.MEDIUM, "A price"
    elif change.differs_in(_CONTACT):
        severity, what = Severity.MEDIUM, "A phone number or e-mail address"
    if " | " in block.text and block.tag in ("tr", ""):
        row = excerpt(next((cell for cell in map(str.strip, block.text.split("|")) if cell), ""), 60)
        where = f"{what} in the row" if change.verb == "changed" else "The row"
        return f"text_{change.verb}", severity, f"{where} “{row}” was {change.verb}."
    return f"text_{change.verb}", severity, f"{what} was {change.verb}."


RULES: list[Callable[[Change], Grade | None]] = [_fact, _title, _image, _visibility, _control]


def grade(change: Change) -> Grade:
    return next((found for rule in RULES if (found := rule(change))), None) or _text(change)
