"""Which replies are worth rendering, what does the browser get of them, and what comes out?"""

from dataclasses import replace
from http import HTTPStatus

from sitewarden.detect import Capture
from sitewarden.detect.formats.body import Body
from sitewarden_crawler.render.paused import WIRE_HEADERS

_HTML = ("text/html", "application/xhtml+xml", "")
_UTF8 = ("content-type", "text/html; charset=utf-8")
# A 304 would vouch for the markup, but not for what its scripts fetch.
_STALE = ("content-type", "etag", "last-modified", *WIRE_HEADERS)


def is_page(reply: Capture) -> bool:
    body = Body(reply)
    return bool(reply.body) and reply.status != HTTPStatus.NO_CONTENT and body.media_type in _HTML and body.is_html


def for_browser(reply: Capture) -> Capture:
    """Never a download, and in the character set that a plain fetch would read it in."""
    headers = [header for header in reply.headers if header[0] != "content-disposition"]
    declared = (reply.header("content-type") or "").lower()
    is_unlabelled = "charset" not in declared and "xml" not in declared and b"charset" not in reply.body[:4096].lower()
    if is_unlabelled and _is_utf8(reply.body):
        headers = [*(header for header in headers if header[0] != "content-type"), _UTF8]
    elif not declared:
        headers.append(("content-type", "text/html"))
    return replace(reply, headers=tuple(headers))


def as_built(reply: Capture, markup: bytes) -> Capture:
    headers = (*(header for header in reply.headers if header[0] not in _STALE), _UTF8)
    return replace(reply, body=markup, headers=headers, spelling="", rendered=True)


def as_redirect(reply: Capture, target: str) -> Capture:
    """What a server would have sent to take its visitor where this page's script does."""
    kept = (header for header in reply.headers if header[0] not in (*_STALE, "location"))
    headers = (*kept, ("location", target))
    return replace(reply, status=HTTPStatus.FOUND.value, body=b"", headers=headers, spelling="", rendered=True)


def _is_utf8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True
