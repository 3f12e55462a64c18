"""How is a sloppy reply made fit for a strict parser? What a browser reads must be read."""

import re
from typing import Any

from aiohttp import ServerDisconnectedError
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import HttpProcessingError

MAX_HEAD_BYTES = 256 * 1024
# Browsers look this far for the start of the status line.
_JUNK_BYTES = 8

_TOKEN = rb"[!#$%&'*+.^_`|~0-9A-Za-z-]++"
_WELL_FORMED = re.compile(rb"HTTP/1\.[01] (\d\d\d)(?: [^\r\n\0]*+)?\r\n(?:" + _TOKEN + rb":[^\r\n\0]*+\r\n)*+\r\n")
_FRAMING = re.compile(rb"\n(content-length|transfer-encoding):[ \t]*+([^\r]*+)")
_END = re.compile(rb"\n\r?\n")
_START = re.compile(rb"http", re.IGNORECASE)
_STATUS_LINE = re.compile(rb"http(?:/[ \t]*)?\S*[ \t]*(\d\d\d)?", re.IGNORECASE)
_FIELD = re.compile(rb"(" + _TOKEN + rb")[ \t]*:(.*)")
_CHUNK_SIZE = re.compile(rb"([0-9A-Fa-f]{1,16})[ \t]*(?:;|$)")
_FOLD = re.compile(rb"\n[ \t]+")


class OutOfStep(ServerDisconnectedError):
    """What came on a kept connection is no reply, and may be the end of the last. Callers treat it as dropped."""


class _Counted:
    """A body that ends after so many bytes."""

    def __init__(self, length: int) -> None:
        self._left = length

    def take(self, data: bytes) -> tuple[bytes, bytes]:
        """What belongs to the body, and what comes after it."""
        body = data[: self._left]
        self._left -= len(body)
        return body, data[len(body) :]


class _Chunked:
    """A body in chunks, whose lines may end in a bare LF. They are written anew, without extensions and trailers."""

    def __init__(self) -> None:
        self._line = b""
        self._left = 0
        self._after_data = self._in_trailers = self._ended = False

    def take(self, data: bytes) -> tuple[bytes, bytes]:
        if self._ended:
            return b"", data
        data, self._line = self._line + data, b""
        at, pieces = 0, []
        while at < len(data) and not self._ended:
            if self._left:
                pieces.append(piece := data[at : at + self._left])
                at, self._left = at + len(piece), self._left - len(piece)
            elif (end := data.find(b"\n", at)) >= 0:
                self._read_line(data[at:end].strip())
                at = end + 1
            else:
                self._line, at = data[at:], len(data)
        if len(self._line) > MAX_HEAD_BYTES:
            raise HttpProcessingError(message="its chunks are malformed")
        chunk = [b"%x\r\n" % sum(map(len, pieces)), *pieces, b"\r\n"] if pieces else []
        return b"".join([*chunk, b"0\r\n\r\n" if self._ended else b""]), data[at:]

    def _read_line(self, line: bytes) -> None:
        if self._in_trailers:
            self._ended = not line
        elif self._after_data and not line:
            self._after_data = False
        elif not self._after_data and (size := _CHUNK_SIZE.match(line)):
            self._left = int(size[1], 16)
            self._after_data, self._in_trailers = True, not self._left
        else:
            raise HttpProcessingError(message="its chunks are malformed")


_Body = _Counted | _Chunked | None
"""None ends with the connection."""


class TolerantHandler(ResponseHandler):
    """Stands before aiohttp's parser. After a repaired head or stray bytes, the connection is not used again."""

    _unread: bytes | None = None
    """What has come of the head, while one is awaited."""
    _body: _Body = None
    _requests = 0

    def set_response_params(self, **params: Any) -> None:
        self._unread, self._body = b"", None
        self._requests += 1
        super().set_response_params(**params)

    def data_received(self, data: bytes) -> None:
        head = stray = b""
        try:
            if self._unread is not None:
                head, data = self._take_head(self._unread, data)
            if self._body and data:
                data, stray = self._body.take(data)
        except (HttpProcessingError, OutOfStep) as error:
            self.set_exception(error)
            if self.transport:
                self.transport.abort()
            return
        if stray:
            self.force_close()
        super().data_received(head + data)
        if stray and self.transport and (self._payload is None or self._payload.is_eof()):
            self.transport.abort()

    def _take_head(self, earlier: bytes, data: bytes) -> tuple[bytes, bytes]:
        """The final head and what follows it, or nothing while more is needed."""
        data, searched = earlier + data, max(0, len(earlier) - 2)
        while True:
            if self._requests > 1 and not b"http/".startswith(data[: _JUNK_BYTES + 5].lstrip()[:5].lower()):
                raise OutOfStep
            if len(data) >= _JUNK_BYTES + 4 and not _START.search(data, 0, _JUNK_BYTES + 4):
                raise HttpProcessingError(message="it does not start with a status line")
            if not (end := _END.search(data, max(searched, _JUNK_BYTES), MAX_HEAD_BYTES)):
                if len(data) >= MAX_HEAD_BYTES:
                    raise HttpProcessingError(message=f"its headers are over the limit of {MAX_HEAD_BYTES:,} bytes")
                self._unread = data
                return b"", b""
            head, data, searched = data[: end.end()], data[end.end() :], 0
            if not (framing := _framing(head)):
                self.force_close()
                head, framing = _repaired(head)
            status, body = framing
            if status >= 200 or status == 101:
                self._unread, self._body = None, _Counted(0) if status in (204, 304) else body
                return head, data


def _framing(head: bytes) -> tuple[int, _Body] | None:
    """The status and how the body ends, or None if the head needs repair."""
    if not (line := _WELL_FORMED.fullmatch(head)):
        return None
    match _FRAMING.findall(head.lower()):
        case []:
            return int(line[1]), None
        case [(b"transfer-encoding", b"chunked")]:
            return int(line[1]), _Chunked()
        case [(b"content-length", length)] if _is_length(length):
            return int(line[1]), _Counted(int(length))
    return None


def _repaired(head: bytes) -> tuple[bytes, tuple[int, _Body]]:
    if not (line := _STATUS_LINE.search(head)):
        raise HttpProcessingError(message="it does not start with a status line")
    text = b"\n".join(head[line.start() :].replace(b"\0", b" ").splitlines()[1:])
    fields = [(found[1], found[2].strip()) for found in map(_FIELD.match, _FOLD.sub(b" ", text).split(b"\n")) if found]

    def values(wanted: bytes) -> set[bytes]:
        return {part.strip().lower() for name, value in fields if name.lower() == wanted for part in value.split(b",")}

    kept = [field for field in fields if field[0].lower() not in (b"content-length", b"transfer-encoding")]
    lengths = set(map(int, filter(_is_length, values(b"content-length"))))
    body: _Body = None
    if b"chunked" in values(b"transfer-encoding"):
        kept.append((b"Transfer-Encoding", b"chunked"))
        body = _Chunked()
    elif len(lengths) > 1:
        raise HttpProcessingError(message="it has Content-Length headers that disagree")
    elif lengths:
        length = lengths.pop()
        kept.append((b"Content-Length", b"%d" % length))
        body = _Counted(length)
    status = int(line[1] or 200)
    return b"HTTP/1.1 %03d \r\n%b\r\n" % (status, b"".join(b"%b: %b\r\n" % field for field in kept)), (status, body)


def _is_length(value: bytes) -> bool:
    return value.isdigit() and len(value) < 19
