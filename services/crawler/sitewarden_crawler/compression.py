"""How is a compressed body unpacked, within a limit, however it is labelled?"""

import zlib
from collections.abc import Callable

import brotli  # type: ignore[import-untyped]
import zstandard

MAX_LAYERS = 4

_GZIP_START = b"\x1f\x8b"
_ZSTD_START = b"\x28\xb5\x2f\xfd"
_MAX_GZIP_MEMBERS = 1000


class Damaged(Exception):
    pass


def unpack(body: bytes, encodings: str, limit: int, *, whole: bool) -> bytes:
    """More than `limit` bytes mean that it was not read to its end. Raises Damaged.

    `whole` says that nothing was lost on the way. Like a browser, we then take a stream that lacks its ending.
    """
    # What is no compression ("identity", "none", "utf-8") is passed over.
    layers = [_UNPACKERS[name] for name in map(str.strip, encodings.lower().split(",")) if name in _UNPACKERS]
    if len(layers) > MAX_LAYERS:
        raise Damaged
    for done, labelled in enumerate(reversed(layers)):
        unpacker = _inflate if body.startswith(_GZIP_START) else _unzstd if body.startswith(_ZSTD_START) else labelled
        try:
            body = unpacker(body, limit + 1, whole) if body else body
        except (Damaged, zlib.error, brotli.error, zstandard.ZstdError):
            # A server and its proxy may both name the one compression.
            if not done or labelled is not layers[-1]:
                raise Damaged from None
        if len(body) > limit:
            break
    return body


def _inflate(data: bytes, most: int, whole: bool) -> bytes:
    """gzip, zlib or bare deflate."""
    wrapped = data.startswith(_GZIP_START) or (data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0)
    members = []
    for _ in range(_MAX_GZIP_MEMBERS):
        stream = zlib.decompressobj(32 + zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS)
        members.append(stream.decompress(data, most))
        most -= len(members[-1])
        # Without a header, plain text too can pass for the start of a stream.
        if most > 0 and not stream.eof and not (whole and wrapped):
            raise Damaged
        data = stream.unused_data
        if most <= 0 or not data.startswith(_GZIP_START):
            return b"".join(members)
    raise Damaged


def _unbrotli(data: bytes, most: int, whole: bool) -> bytes:
    stream = brotli.Decompressor()
    body: bytes = stream.process(data, output_buffer_limit=most)
    if len(body) < most and not stream.is_finished() and not (whole and body):
        raise Damaged
    return body


def _unzstd(data: bytes, most: int, whole: bool) -> bytes:
    reader, chunks = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True), []
    while most > 0 and (chunk := reader.read(zstandard.DECOMPRESSION_RECOMMENDED_OUTPUT_SIZE)):
        chunks.append(chunk)
        most -= len(chunk)
    if most > 0 and not whole:
        # The reader stops at a limit, but only this one can tell whether a frame has ended.
        stream = zstandard.ZstdDecompressor().decompressobj()
        stream.decompress(data)
        if not stream.eof:
            raise Damaged
    return b"".join(chunks)


_UNPACKERS: dict[str, Callable[[bytes, int, bool], bytes]] = {
    "gzip": _inflate,
    "x-gzip": _inflate,
    "deflate": _inflate,
    "br": _unbrotli,
    "zstd": _unzstd,
}
