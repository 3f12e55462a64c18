"""Has the body of a watched script changed?"""

import re

from sitewarden.detect.decoding import decode
from sitewarden.detect.findings import finding, fingerprint
from sitewarden.detect.model import Capture, Finding
from sitewarden.detect.security.javascript import lexemes, read_script, without_tokens
from sitewarden.detect.security.payment import destinations
from sitewarden.severity import Severity

_ADDRESS_OR_ACCOUNT = re.compile(r"//[\w-]+\.|\\/\\/|pk_live_|acct_|GTM-")


def script_findings(old: Capture, new: Capture) -> list[Finding]:
    """No value is masked here: only a second fetch can show that a token belongs to the request."""
    if old.body == new.body:
        return []
    before, after = _code(old), _code(new)
    if lexemes(before) == lexemes(after):
        reason = "Only the comments, spacing or encoding of the script differ."
        return [finding("script_changed", Severity.INFO, "script", None, None, reason, new.url)]
    return [finding("script_changed", Severity.HIGH, "script", before, after, f"The script {new.url} has other code.")]


def _code(capture: Capture) -> str:
    return decode(capture.body, capture.header("content-type"))


def code_name(capture: Capture) -> str:
    return fingerprint(repr(lexemes(_code(capture))))


def other_tokens(old: Capture, new: Capture) -> set[int] | None:
    """The places at which two scripts hold another token or number, or None if they differ in more than that."""
    if old.body == new.body:
        return set()
    codes = _code(old), _code(new)
    before, after = map(lexemes, codes)
    if len(before) != len(after):
        return None
    places = {at for at, (was, now) in enumerate(zip(before, after, strict=True)) if was != now}
    if not all(_are_tokens(before[at], after[at]) for at in places):
        return None
    # The shape keeps what is handed to `eval`, which may look like a token.
    return places if not places or read_script(codes[0]).shape == read_script(codes[1]).shape else None


def _are_tokens(was: str, now: str) -> bool:
    if not all(text[0] in "\"'-" or text[0].isdigit() for text in (was, now)):
        return False
    if _ADDRESS_OR_ACCOUNT.search(now) or destinations(now):
        return False
    return without_tokens(was.strip("\"'")) == without_tokens(now.strip("\"'"))


def why_no_script(capture: Capture) -> str | None:
    """A body that opens with a tag is a syntax error, so no code can hide behind this."""
    start = capture.body.lstrip()[:20].lower()
    if start.startswith((b"<!doctype", b"<html")):
        return "the reply is a page and not a script"
    return None if start else "the reply is empty"
