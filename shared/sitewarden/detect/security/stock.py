"""Which scripts and form targets has a page, for the people who must approve them?"""

import re
from collections.abc import Iterator
from hashlib import sha256

from sitewarden.detect.addresses import is_elsewhere, without_session
from sitewarden.detect.document import Document, Fact, tidy
from sitewarden.detect.findings import excerpt, fingerprint
from sitewarden.detect.model import Capture, Found
from sitewarden.detect.reading import Reading
from sitewarden.detect.security import forms, inline, scripts

MAX_ITEMS = 1000
"""Of one page."""
EXCERPT = 1000

_CODE_AND_FORMS = re.compile(rb"<(?i:script\b(?:[^<]++|<(?!/script))*+|(?:base|form)\b[^>]*+)")


def has_same_code(one: Capture, other: Capture) -> bool:
    """Whether their script and form tags agree, which spares a parse where rules hide a part of the page."""
    return _CODE_AND_FORMS.findall(one.body) == _CODE_AND_FORMS.findall(other.body)


def stock_of(fresh: Reading, second: Reading | None) -> tuple[Found, ...]:
    """Whatever the rules leave out, since a browser runs that too."""
    found: dict[str, Found] = {}
    for reading in (fresh, second):
        if reading and reading.document.kind == "html":
            for each in _items(reading.unfiltered, reading.capture.url):
                found.setdefault(each.id, each if reading is fresh else each._replace(is_glimpsed=True))
    # Inline scripts go last, so that no number of them can push an address past the limit.
    return tuple(sorted(found.values(), key=lambda each: each.address is None)[:MAX_ITEMS])


def _items(document: Document, url: str) -> Iterator[Found]:
    requested = {without_session(address): address for address in document.scripts}
    for fact in dict.fromkeys(fact for fact in document.facts if fact.kind in ("script", "inline", "form")):
        if fact.kind == "script":
            name, address = f"script {scripts.script_name(fact.value)}", requested.get(fact.value, fact.value)
            yield Found(fingerprint(f"script {fact.value} {fact.key}"), "script", name, address, fact.key or None)
        elif fact.kind == "form":
            yield _form(fact, url)
        elif not fact.key:
            name = inline.lasting_name(fact.value)
            digest = sha256(fact.value.encode(errors="replace")).hexdigest()
            start = excerpt(tidy(fact.value[: 2 * EXCERPT]), EXCERPT)
            yield Found(name, "inline_script", f"inline {name}", sha256=digest, excerpt=start)


def _form(fact: Fact, url: str) -> Found:
    """On some sites every page has a form that posts to that page. Those are one item."""
    is_own = fact.value.partition("?")[0] == url.partition("?")[0] and not is_elsewhere(fact.value, url)
    name = "form that posts to its own page" if is_own else forms.inventory_name(fact.value, url)
    return Found(fingerprint(name), "form", name, fact.value)
