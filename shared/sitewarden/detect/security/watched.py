"""Has the body of a watched script changed?"""

from sitewarden.detect.decoding import decode
from sitewarden.detect.findings import finding
from sitewarden.detect.model import Capture, Finding
from sitewarden.detect.security.javascript import lexemes
from sitewarden.severity import Severity


def script_findings(old: Capture, new: Capture) -> list[Finding]:
    """No value is masked here: a file is the same for each visitor, so any other token is another script."""
    if old.body == new.body:
        return []
    before, after = (decode(capture.body, capture.header("content-type")) for capture in (old, new))
    if lexemes(before) == lexemes(after):
        reason = "Only the comments, spacing or encoding of the script differ."
        return [finding("script_changed", Severity.INFO, "script", None, None, reason, new.url)]
    return [finding("script_changed", Severity.HIGH, "script", before, after, f"The script {new.url} has other code.")]


def why_no_script(capture: Capture) -> str | None:
    """A body that opens with a tag is a syntax error, so no code can hide behind this."""
    start = capture.body.lstrip()[:20].lower()
    if start.startswith((b"<!doctype", b"<html")):
        return "the reply is a page and not a script"
    return None if start else "the reply is empty"
