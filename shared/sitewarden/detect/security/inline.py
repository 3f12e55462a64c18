"""Has the code within the page changed: inline scripts, event handlers and `javascript:` links?"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import fuzz

from sitewarden import urls
from sitewarden.detect.document import Document, Fact
from sitewarden.detect.findings import finding, fingerprint
from sitewarden.detect.recall import recalled_by_hash
from sitewarden.detect.security.alarm import Alarm, Sides
from sitewarden.detect.security.javascript import Literal, Script, read_script, without_json, without_tokens
from sitewarden.detect.security.payment import destinations
from sitewarden.severity import Severity

LARGE_DATA = 4000
"""A longer script is mostly the page's content over again, whose links are compared where they are shown."""

_HOST = re.compile(
    r"(?:\b(?:https?|wss?):|^|(?<=[\s\"'=(]))//((?:[a-z0-9-]{1,63}\.){1,8}[a-z0-9-]{1,24})", re.IGNORECASE
)
_SENDS_OR_LOADS = re.compile(r"action|endpoint|api|gateway|checkout|pay|post|submit|script|redirect", re.IGNORECASE)
_NAMES_A_PAYEE = re.compile(
    r"(?:merchant|account|recipient|payee|iban|wallet|beneficiary|publishable|pay_?to)_?(?:id|account|address"
    r"|key|number)?$",
    re.IGNORECASE,
)
_ACCOUNT_KEY = re.compile(r"\b(?:pk_live_\w+|acct_\w{8,}|GTM-[A-Z0-9]{4,})")
_NAMES_A_TOKEN = re.compile(r"token|nonce|csrf|xsrf|session|id$|hash|key$|sig|time|date|rand|seed|salt|version", re.I)
_ACTIVE_MARKUP = re.compile(r"<script|<iframe|\bon(?:error|load)\s*=|\beval\(|document\.cookie", re.IGNORECASE)


class _Code(NamedTuple):
    fact: Fact
    script: Script


def inline_scripts(sides: Sides) -> Iterator[Alarm]:
    gone_facts, come_facts = sides.gone_and_come("inline")
    if not gone_facts and not come_facts:
        return
    before = [_Code(fact, read_script(fact.value)) for fact in {f.value: f for f in sides.facts("inline")[0]}.values()]
    come = [_Code(fact, read_script(fact.value)) for fact in come_facts]
    gone_values = {fact.value for fact in gone_facts}
    kept_shapes = {code.script.shape for code in (*come, *(c for c in before if c.fact.value not in gone_values))}
    replaced = [code for code in before if code.script.shape not in kept_shapes]
    known = _Known(sides, before)
    gone_by_shape: dict[str, list[_Code]] = defaultdict(list)
    for code in reversed(before):
        gone_by_shape[code.script.shape] += [code] if code.fact.value in gone_values else []
    for code in come:
        if code.script.shape in gone_by_shape:
            twins = gone_by_shape[code.script.shape]
            yield _with_other_values(twins.pop() if twins else None, code, known)
        else:
            yield _with_other_code(_take_likest(replaced, code), code, known)
    for code in replaced:
        # Handlers go with the elements that carry them, and those are reported as content.
        severity = Severity.INFO if code.fact.key or code.script.only_assigns else Severity.LOW
        removal = finding("inline_script_removed", severity, "script", _show(code), None, "An inline script is gone.")
        yield Alarm(removal, _name(code))


class _Known:
    """What the old page already held."""

    def __init__(self, sides: Sides, before: list[_Code]) -> None:
        strings = [literal for code in before for literal in code.script.strings]
        self._texts = {literal.text for literal in strings}
        self._hosts = {*_hosts(self._texts), *_hosts(_loaded(sides.old)), *_hosts([sides.url])}
        self._linked = set(_hosts(link for block in sides.new.blocks for link in (*block.links, block.text)))

    def new_strings(self, script: Script) -> list[Literal]:
        return [literal for literal in script.strings if literal.text not in self._texts]

    def differs_in_words(self, literal: Literal) -> bool:
        return without_tokens(literal.text) not in self._masked

    def new_site(self, code: _Code, literal: Literal) -> str | None:
        hosts = set(_hosts([literal.text])) - self._hosts
        if (
            literal.in_data
            and not _SENDS_OR_LOADS.search(literal.name)
            and not re.search(r"\.m?js\b", literal.text[:300])
        ):
            hosts = set() if len(code.fact.value) > LARGE_DATA else hosts - self._linked
        return next((host for host in sorted(hosts) if urls.domain_of(f"https://{host}/") not in self._domains), None)

    @cached_property
    def _domains(self) -> set[str]:
        return {urls.domain_of(f"https://{host}/") for host in self._hosts}

    @cached_property
    def _masked(self) -> set[str]:
        return set(map(without_tokens, self._texts))

    @cached_property
    def account_keys(self) -> set[str]:
        return {key for text in self._texts for key in _ACCOUNT_KEY.findall(text)}


def _hosts(texts: Iterable[str]) -> Iterator[str]:
    return (host.lower() for text in texts if "//" in text for host in _HOST.findall(text))


def _loaded(document: Document) -> Iterator[str]:
    return (fact.value for fact in document.facts if fact.kind in ("script", "form", "frame", "stylesheet"))


def _names_an_account(literal: Literal, known: _Known) -> bool:
    if literal.is_key:
        return False
    if _NAMES_A_PAYEE.search(literal.name) or not known.account_keys.issuperset(_ACCOUNT_KEY.findall(literal.text)):
        return True
    return not _NAMES_A_TOKEN.search(literal.name) and bool(destinations(literal.text))


def _danger(code: _Code, known: _Known) -> tuple[str, str, str] | None:
    """The type and reason of a new value that matters, and the value."""
    for literal in known.new_strings(code.script):
        text = literal.text
        if host := known.new_site(code, literal):
            return "inline_script_changed", f"Code in the page now names another site, {host}.", host
        if len(text) < 200 and _names_an_account(literal, known):
            kind = "inline_script_changed" if "GTM-" in text else "payment_destination_changed"
            return kind, "Code in the page now names another account.", text
        if not literal.in_data and _ACTIVE_MARKUP.search(text) and known.differs_in_words(literal):
            return "inline_script_changed", "Code in the page now writes other active content.", without_tokens(text)
    return None


def _with_other_values(old: _Code | None, new: _Code, known: _Known) -> Alarm:
    texts = old and _show(old), _show(new)
    if danger := _danger(new, known):
        kind, reason, value = danger
        return Alarm(finding(kind, Severity.HIGH, "script", *texts, reason, value), f"value {value}")
    words = [
        literal.text
        for literal in known.new_strings(new.script)
        if (not literal.in_data or (_SENDS_OR_LOADS.search(literal.name) and literal.text.startswith("/")))
        and not _NAMES_A_TOKEN.search(literal.name)
        and known.differs_in_words(literal)
        and re.search(r"[^\W\d]{3}", without_tokens(literal.text))
    ]
    if words and old and not new.fact.key:
        reason = "A text in an inline script changed; its code did not."
        changed = finding("inline_script_changed", Severity.MEDIUM, "script", *texts, reason, words)
        return Alarm(changed, f"value {words}", may_be_per_request=True)
    reason = "Only values in an inline script differ, such as tokens, times or data; its code is the same."
    return Alarm(finding("inline_script_changed", Severity.INFO, "script", None, texts[1][:200], reason, _name(new)))


def _with_other_code(old: _Code | None, new: _Code, known: _Known) -> Alarm:
    what = "inline_script" if new.fact.key in ("", "srcdoc") else "event_handler"
    noun = "An inline script" if what == "inline_script" else "An event handler"
    severity, reason = Severity.HIGH, f"{noun} has other code." if old else f"{noun} was added."
    if danger := _danger(new, known):
        reason = f"{reason} {danger[1]}"
    elif new.script.only_assigns and new.fact.key != "srcdoc" and (old is None or old.script.only_assigns):
        severity, reason = Severity.INFO, f"{noun} that only sets variables is new or sets others."
    kind = f"{what}_{'changed' if old else 'added'}"
    name = f"{_name(new)} {danger[2] if danger else ''}".rstrip()
    return Alarm(finding(kind, severity, "script", old and _show(old), _show(new), reason, name), name)


def _take_likest(candidates: list[_Code], code: _Code) -> _Code | None:
    def likeness(other: _Code) -> float:
        return fuzz.ratio(other.fact.value[:500], code.fact.value[:500]) if other.fact.key == code.fact.key else 0

    best = max(candidates[:50], key=likeness, default=None)
    if best is None or (likeness(best) < 40 and not (len(candidates) == 1 and likeness(best))):
        return None
    candidates.remove(best)
    return best


@recalled_by_hash
def lasting_name(code: str) -> str:
    """The same for one script on each page and at each fetch. Its data counts only by the sites and accounts in it."""
    rest, data = without_json(code)
    name, named = _code_name(rest)
    return fingerprint(repr((name, sorted(named | _named_in(data)))))


@recalled_by_hash
def _code_name(code: str) -> tuple[str, set[str]]:
    script = read_script(code)
    worded = () if script.only_assigns else (literal for literal in script.strings if not literal.in_data)
    words = [without_tokens(literal.text) for literal in worded if not _NAMES_A_TOKEN.search(literal.name)]
    return fingerprint(repr((script.shape, words))), _named_in([literal.text for literal in script.strings])


def _named_in(texts: list[str]) -> set[str]:
    """Sites and accounts. Searching is slow, so only the words that may hold one are searched."""
    words = set(" ".join(texts).replace('"', " ").split())
    accounts = (key for word in words if "_" in word or "GTM-" in word for key in _ACCOUNT_KEY.findall(word))
    return {*_hosts(words), *accounts}


def _name(code: _Code) -> str:
    return f"code {fingerprint(code.script.shape)}"


def _show(code: _Code) -> str:
    return f"{code.fact.key}={code.fact.value}" if code.fact.key else code.fact.value
