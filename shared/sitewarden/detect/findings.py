"""How are two texts put into a finding that can be stored and shown?"""

import hashlib
import re
from dataclasses import replace

from sitewarden.detect.addresses import shown
from sitewarden.detect.model import MAX_FINDING_TEXT, Finding
from sitewarden.detect.sequences import shared_start
from sitewarden.severity import Severity

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def finding(
    kind: str, severity: Severity, region: str, old: str | None, new: str | None, reason: str, identity: object = None
) -> Finding:
    start = 0
    if old and new and max(len(old), len(new)) > MAX_FINDING_TEXT:
        start = max(0, shared_start(old, new) - MAX_FINDING_TEXT // 10)
    name = None if identity is None else fingerprint(repr(identity))
    return Finding(kind, severity, region, _window(old, start), _window(new, start), _window(reason, 0) or "", name)


def muted_by(rule: str) -> str:
    return f"Your mute rule “{excerpt(rule, 200)}” covers it."


def insisted(found: Finding, rule: str) -> Finding:
    severity = Severity.LOW if found.severity is Severity.INFO else found.severity
    reason = f"{found.reason} Your rule “{excerpt(rule, 200)}” says that it matters."
    return replace(found, severity=severity, reason=reason, matters=True)


def _window(text: str | None, start: int) -> str | None:
    if text is None:
        return None
    text = f"…{text[start:]}" if start else text
    text = f"{text[: MAX_FINDING_TEXT - 1]}…" if len(text) > MAX_FINDING_TEXT else text
    return _UNSTORABLE.sub("\ufffd", shown(text))


def fingerprint(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


def excerpt(text: str, length: int = 80) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
