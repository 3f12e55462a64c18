"""Which WARC 1.1 records does a snapshot become?

warcio's writer would percent-encode any header that is not ASCII, so the few lines of the format are written here.
"""

import gzip
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from itertools import pairwise
from uuid import uuid4

from sitewarden import __version__
from sitewarden.archive.heads import Headers, head, request_head, response_head
from sitewarden.crawldb.records import Snapshot

_IDENTICAL = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
_SPECIFICATION = "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/"
_RESPONSE = ("Content-Type", "application/http;msgtype=response")
_RENDERED = ("Sitewarden-Note", "made by a browser, not sent by the server")
_REBUILT = ("Sitewarden-Note", "only the target of this redirect was stored")


@dataclass(frozen=True, slots=True)
class Record:
    type: str
    date: datetime
    url: str | None
    fields: Headers
    head: str = ""
    payload: bytes = b""
    id: str = field(default_factory=lambda: f"<{uuid4().urn}>")

    def encode(self, compressed: bool) -> bytes:
        """Compressed, it is a gzip member of its own, so that a reader can start at any record."""
        digest = sha256(start := self.head.encode())
        digest.update(self.payload)
        fields = [
            ("WARC-Type", self.type),
            ("WARC-Record-ID", self.id),
            ("WARC-Date", _date(self.date)),
            *([("WARC-Target-URI", self.url)] if self.url else []),
            *self.fields,
            ("WARC-Block-Digest", f"sha256:{digest.hexdigest()}"),
            ("Content-Length", str(len(start) + len(self.payload))),
        ]
        record = b"".join((head("WARC/1.1", fields).encode(), start, self.payload, b"\r\n\r\n"))
        return gzip.compress(record, 6, mtime=0) if compressed else record


@dataclass(frozen=True, slots=True)
class Original:
    """The record that holds a payload."""

    id: str
    url: str
    date: datetime
    digest: str


def warcinfo(now: datetime) -> Record:
    about = {"software": f"Sitewarden/{__version__}", "format": "WARC File Format 1.1", "conformsTo": _SPECIFICATION}
    text = "".join(f"{name}: {value}\r\n" for name, value in about.items())
    return Record("warcinfo", now, None, [("Content-Type", "application/warc-fields")], text)


def with_payload(snapshot: Snapshot, body: bytes) -> Record:
    reply = snapshot.reply
    if reply.rendered and reply.status < 300:
        fields = [("Content-Type", "text/html; charset=utf-8"), _payload_digest(reply.body_digest), _RENDERED]
        return Record("resource", snapshot.taken_at, reply.url, fields, payload=body)
    fields = [_RESPONSE, _payload_digest(reply.body_digest), *([_RENDERED] if reply.rendered else [])]
    return Record("response", snapshot.taken_at, reply.url, fields, _head(snapshot), body)


def revisit(snapshot: Snapshot, original: Original) -> Record:
    fields = [
        _RESPONSE,
        _payload_digest(original.digest),
        ("WARC-Profile", _IDENTICAL),
        ("WARC-Truncated", "length"),
        ("WARC-Refers-To", original.id),
        ("WARC-Refers-To-Target-URI", original.url),
        ("WARC-Refers-To-Date", _date(original.date)),
    ]
    return Record("revisit", snapshot.taken_at, snapshot.reply.url, fields, _head(snapshot))


def request(snapshot: Snapshot, answer: Record) -> Record:
    url = snapshot.reply.url
    fields = [("Content-Type", "application/http;msgtype=request"), ("WARC-Concurrent-To", answer.id)]
    return Record("request", snapshot.taken_at, url, fields, request_head(url, snapshot.asked))


def screenshot(snapshot: Snapshot, picture: bytes) -> Record:
    fields = [("Content-Type", "image/jpeg"), _payload_digest(sha256(picture).hexdigest()), _RENDERED]
    return Record("resource", snapshot.taken_at, f"urn:view:{snapshot.reply.url}", fields, payload=picture)


def redirects(snapshot: Snapshot) -> Iterator[Record]:
    """Of a URL that comes twice, as on the way to a cookie, only the last reply: a replay would go round for ever."""
    reply = snapshot.reply
    chain, heads = (*reply.redirects, reply.url), dict(reply.hops)
    fields = [_RESPONSE, _payload_digest(sha256().hexdigest())]
    for url, target in dict(pairwise(chain)).items():
        if url == reply.url:
            continue
        if url in heads:
            yield Record("response", snapshot.taken_at, url, fields, heads[url])
        else:
            rebuilt = head("HTTP/1.1 302 Found", [("Location", target), ("Content-Length", "0")])
            yield Record("response", snapshot.taken_at, url, [*fields, _REBUILT], rebuilt)


def _head(snapshot: Snapshot) -> str:
    reply = snapshot.reply
    return response_head(reply.status, reply.spelling, reply.headers, reply.size)


def _payload_digest(digest: str) -> tuple[str, str]:
    return "WARC-Payload-Digest", f"sha256:{digest}"


def _date(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
