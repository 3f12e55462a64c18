"""What does the head of a stored reply look like as HTTP? As it was sent, but never at odds with the stored body."""

from collections.abc import Iterable
from http import HTTPStatus
from urllib.parse import urlsplit

Headers = Iterable[tuple[str, str]]

RENAMED = "X-Archive-Orig-"

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_UNDONE = ("content-encoding", "transfer-encoding")
_OF_ENCODED_BYTES = ("content-md5", "content-digest", "repr-digest", "digest")
_ONE_LINE = str.maketrans("\r\n", "  ")


def head(first_line: str, headers: Headers) -> str:
    lines = (first_line, *(f"{name}: {value}" for name, value in headers), "")
    return "".join(f"{line.translate(_ONE_LINE)}\r\n" for line in lines)


def response_head(status: int, spelling: str, headers: Headers, size: int) -> str:
    """Bodies are stored decoded, so a header that describes other bytes is renamed."""
    status_line, *names = spelling.split("\n")
    headers, spelled = list(headers), []
    lost = {*_UNDONE, *(_OF_ENCODED_BYTES if any(name == "content-encoding" for name, _ in headers) else ())}
    unused = iter(names)
    has_length = True
    for name, value in headers:
        sent = next((sent for sent in unused if sent.lower() == name), name)
        if name in lost or (name == "content-length" and value != str(size)):
            sent, has_length = RENAMED + sent, False
        spelled.append((sent, value))
    if not has_length and ("content-length", str(size)) not in headers:
        spelled.append(("Content-Length", str(size)))
    return head(status_line or f"HTTP/1.1 {status} {_PHRASES.get(status, '')}", spelled)


def request_head(url: str, headers: Headers) -> str:
    return head(f"GET /{url.split('/', 3)[3]} HTTP/1.1", [("Host", urlsplit(url).netloc), *headers])
