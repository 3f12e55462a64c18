"""What changed outside the body: security headers, redirects and the certificate?"""

import re
from collections.abc import Iterator
from datetime import timedelta

from sitewarden import urls
from sitewarden.detect.addresses import UNKNOWN_SITE, is_elsewhere, without_session
from sitewarden.detect.findings import finding, fingerprint
from sitewarden.detect.markup.facts import NOINDEX
from sitewarden.detect.model import Capture, Finding
from sitewarden.detect.reading import is_redirect
from sitewarden.detect.security.alarm import Alarm, Sides
from sitewarden.detect.security.forms import form_name
from sitewarden.severity import Severity

EXPIRY_WARNING = timedelta(days=14)

_HEADERS = {
    "content-security-policy": Severity.HIGH,
    "strict-transport-security": Severity.HIGH,
    "x-frame-options": Severity.HIGH,
    "access-control-allow-origin": Severity.HIGH,
    "refresh": Severity.HIGH,
    "access-control-allow-credentials": Severity.MEDIUM,
    "content-security-policy-report-only": Severity.MEDIUM,
    "x-content-type-options": Severity.MEDIUM,
    "referrer-policy": Severity.MEDIUM,
    "permissions-policy": Severity.MEDIUM,
    "cross-origin-opener-policy": Severity.MEDIUM,
    "cross-origin-embedder-policy": Severity.MEDIUM,
    "cross-origin-resource-policy": Severity.MEDIUM,
    "x-robots-tag": Severity.MEDIUM,
}
"""The severity of a header's change or loss."""
_ADDING_LOOSENS = ("access-control-allow-origin", "access-control-allow-credentials", "refresh", "x-robots-tag")
_PER_REPLY = re.compile(r"(?<='nonce-)[^']*|(?<='sha\d{3}-)[^']*|(?<=\?)[^\s;,]+")


def _normal(name: str, value: str) -> str:
    """A header's value whatever its order, case and nonces."""
    value = value.lower()
    if name == "refresh":
        return value.partition("url")[2].strip(" ='\"")
    if name == "strict-transport-security":
        # Some servers count the age down to a fixed day.
        value = re.sub(r"\d{6,12}", lambda found: f"{round(int(found[0]) / 2_629_800)}months", value)
    directives = (part.split() for part in re.split("[;,]", _PER_REPLY.sub("", value)))
    return "; ".join(sorted({" ".join([words[0], *sorted(set(words[1:]))]) for words in directives if words}))


def header_value(line: str) -> str:
    """The normal form of a header as a finding shows it."""
    name, _, value = line.partition(": ")
    return _normal(name, value)


def _headers(capture: Capture) -> dict[str, str]:
    values: dict[str, str] = {}
    for name, value in capture.headers:
        if name in _HEADERS:
            values[name] = f"{values[name]}, {value}" if name in values else value
    return values


def destination(capture: Capture) -> str:
    """Where a visitor ends up."""
    location = capture.header("location") if is_redirect(capture) else None
    if location is None:
        return without_session(capture.url)
    return without_session(urls.resolve(capture.url or f"{UNKNOWN_SITE}/", location) or location)


def _issuer(capture: Capture) -> str:
    """The authority, whichever of its numbered intermediates signed."""
    issuer = capture.certificate.issuer if capture.certificate else ""
    organisation = re.search(r"(?:\bO|organizationName)=([^,/]+)", issuer)
    return organisation[1].strip() if organisation else re.sub(r"[\s,(]+(?:CN=)?[A-Z]{1,2}\d{1,2}\)?$", "", issuer)


def expires_soon(capture: Capture) -> bool:
    return bool(capture.certificate and capture.date and capture.certificate.expires_at - capture.date < EXPIRY_WARNING)


def transport_key(capture: Capture) -> str:
    """A hash of all that matters outside the body. While it and the body stay the same, so does the verdict."""
    headers = sorted((name, _normal(name, value)) for name, value in _headers(capture).items())
    content_type = (capture.header("content-type") or "").lower().replace(" ", "")
    route = form_name(destination(capture)) if capture.redirects or is_redirect(capture) else ""
    return fingerprint(repr((headers, content_type, route, _issuer(capture), expires_soon(capture))))


def header_findings(old: Capture, new: Capture) -> Iterator[Finding]:
    before, after = _headers(old), _headers(new)
    for name, severity in _HEADERS.items():
        was, now = before.get(name), after.get(name)
        normal = _normal(name, was or ""), _normal(name, now or "")
        if normal[0] == normal[1]:
            continue
        if name == "x-robots-tag" and NOINDEX.search(normal[1]):
            severity = Severity.HIGH
        elif was is None and name not in _ADDING_LOOSENS:
            severity = Severity.MEDIUM if severity is Severity.HIGH else Severity.LOW
        reason = f"The {name} header {'is gone' if now is None else 'is new' if was is None else 'changed'}."
        old_text, new_text = (value and f"{name}: {value}" for value in (was, now))
        yield finding("header_changed", severity, "headers", old_text, new_text, reason, (name, normal))


def policy_in_markup(sides: Sides) -> Iterator[Alarm]:
    old, new = (Capture("", b"", tuple((fact.key, fact.value) for fact in facts)) for facts in sides.facts("policy"))
    return map(Alarm, header_findings(old, new))


def redirect_findings(old: Capture, new: Capture) -> Iterator[Finding]:
    if not any(capture.redirects or is_redirect(capture) for capture in (old, new)):
        return
    before, after = destination(old), destination(new)
    if form_name(before) == form_name(after) and (before == after or not re.search(r"/\d+(?:[/?]|$)", after)):
        return
    if is_redirect(new) or is_elsewhere(after, new.redirects[0] if new.redirects else after):
        severity, reason = Severity.HIGH, "The address now redirects to another site."
    elif before.startswith("https:") and after.startswith("http:"):
        severity, reason = Severity.HIGH, "The address now ends at a page without TLS."
    else:
        severity = Severity.MEDIUM
        reason = "The address now redirects to another page." if new.redirects else "The address no longer redirects."
    yield finding("redirect_changed", severity, "headers", before, after, reason)


def issuer_findings(old: Capture, new: Capture) -> Iterator[Finding]:
    if old.certificate and new.certificate and _issuer(old) != _issuer(new):
        issuers = old.certificate.issuer, new.certificate.issuer
        yield finding(
            "certificate_changed", Severity.MEDIUM, "headers", *issuers, "Another authority issued the certificate."
        )


def expiry_findings(capture: Capture) -> Iterator[Finding]:
    if capture.certificate and expires_soon(capture):
        text = f"The certificate expires on {capture.certificate.expires_at:%Y-%m-%d}."
        reason = f"The certificate expires within {EXPIRY_WARNING.days} days and has not been renewed."
        yield finding("certificate_expiring", Severity.MEDIUM, "headers", None, text, reason)
