"""Which WARC 1.1 records does a snapshot become?"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from io import BytesIO
from itertools import pairwise
from typing import Self

from warcio.recordbuilder import RecordBuilder  # type: ignore[import-untyped]
from warcio.recordloader import ArcWarcRecord  # type: ignore[import-untyped]
from warcio.statusandheaders import StatusAndHeaders  # type: ignore[import-untyped]
from warcio.warcwriter import WARCWriter  # type: ignore[import-untyped]

from sitewarden import __version__
from sitewarden.archive.heads import head, request_head, response_head
from sitewarden.crawldb.records import Snapshot

_BUILDER = RecordBuilder(warc_version="1.1")
_SPECIFICATION = "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/"
_RENDERED = {"Sitewarden-Note": "made by a browser, not sent by the server"}
_REBUILT = {"Sitewarden-Note": "only the target of this redirect was stored"}


class _AsSent(StatusAndHeaders):  # type: ignore[misc]
    """warcio would percent-encode a header that is not ASCII, and fail on such a status line."""

    def __init__(self, text: str) -> None:
        super().__init__(text, [])

    def to_ascii_bytes(self, _filter: object = None) -> bytes:
        return str(self.statusline).encode()


@dataclass(frozen=True, slots=True)
class Original:
    """The snapshot whose record holds a payload."""

    snapshot: Snapshot
    record_id: str
    digest: str

    @classmethod
    def of(cls, snapshot: Snapshot, record: ArcWarcRecord) -> Self:
        return cls(snapshot, record.rec_headers["WARC-Record-ID"], record.rec_headers["WARC-Payload-Digest"])


def encode(records: Iterable[ArcWarcRecord], *, compressed: bool) -> bytes:
    """Compressed, each is a gzip member of its own, so that a reader can start at any."""
    writer = WARCWriter(file := BytesIO(), gzip=compressed)
    for record in records:
        writer.write_record(record)
    return file.getvalue()


def warcinfo() -> ArcWarcRecord:
    about = {"software": f"Sitewarden/{__version__}", "format": "WARC File Format 1.1", "conformsTo": _SPECIFICATION}
    return _BUILDER.create_warcinfo_record(None, about)


def with_payload(snapshot: Snapshot, body: bytes) -> ArcWarcRecord:
    reply = snapshot.reply
    if reply.rendered and reply.status < 300:
        return _resource(snapshot, reply.url, "text/html; charset=utf-8", body)
    return _message("response", snapshot, reply.url, _RENDERED if reply.rendered else {}, _head(snapshot), body)


def revisit(snapshot: Snapshot, original: Original) -> ArcWarcRecord:
    fields = {"WARC-Date": _date(snapshot.taken_at), "WARC-Truncated": "length", "WARC-Refers-To": original.record_id}
    refers_to = original.snapshot.reply.url, _date(original.snapshot.taken_at)
    return _BUILDER.create_revisit_record(
        snapshot.reply.url, original.digest, *refers_to, _AsSent(_head(snapshot)), fields
    )


def request(snapshot: Snapshot, answer: ArcWarcRecord) -> ArcWarcRecord:
    url, fields = snapshot.reply.url, {"WARC-Concurrent-To": answer.rec_headers["WARC-Record-ID"]}
    return _message("request", snapshot, url, fields, request_head(url, snapshot.asked))


def screenshot(snapshot: Snapshot, picture: bytes) -> ArcWarcRecord:
    return _resource(snapshot, f"urn:view:{snapshot.reply.url}", "image/jpeg", picture)


def redirects(snapshot: Snapshot) -> Iterator[ArcWarcRecord]:
    """Of a URL that comes twice, as on the way to a cookie, only the last reply: a replay would go round for ever."""
    reply = snapshot.reply
    chain, heads = (*reply.redirects, reply.url), dict(reply.hops)
    for url, target in dict(pairwise(chain)).items():
        if url == reply.url:
            continue
        if url in heads:
            yield _message("response", snapshot, url, {}, heads[url])
        else:
            rebuilt = head("HTTP/1.1 302 Found", [("Location", target), ("Content-Length", "0")])
            yield _message("response", snapshot, url, _REBUILT, rebuilt)


def _message(
    kind: str, snapshot: Snapshot, url: str, fields: Mapping[str, str], text: str, body: bytes = b""
) -> ArcWarcRecord:
    dated = {"WARC-Date": _date(snapshot.taken_at), **fields}
    return _BUILDER.create_warc_record(
        url, kind, BytesIO(body), len(body), warc_headers_dict=dated, http_headers=_AsSent(text)
    )


def _resource(snapshot: Snapshot, url: str, media_type: str, content: bytes) -> ArcWarcRecord:
    dated = {"WARC-Date": _date(snapshot.taken_at), **_RENDERED}
    return _BUILDER.create_warc_record(url, "resource", BytesIO(content), len(content), media_type, dated)


def _head(snapshot: Snapshot) -> str:
    reply = snapshot.reply
    return response_head(reply.status, reply.spelling, reply.headers, reply.size)


def _date(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
