"""How do we read properties that RabbitMQ passes on but the driver's codec cannot decode?

Left alone it drops the connection, again at each redelivery, and takes the messages that were prefetched with it.
"""

from collections.abc import Callable
from typing import Any

from pamqp import decode, encode

# A correlation id may be any bytes, such as a raw UUID. It is carried as this mark and their hex, and sent as it came.
_RAW = "\ufffdbytes:"


def _read_short_string(data: bytes) -> tuple[int, str]:
    try:
        return decode.short_str(data)
    except UnicodeDecodeError:
        return 1 + data[0], _RAW + data[1 : 1 + data[0]].hex()


def _write_short_string(text: str) -> bytes:
    if text.startswith(_RAW):
        try:
            raw = bytes.fromhex(text.removeprefix(_RAW))
            return bytes([len(raw)]) + raw
        except ValueError:
            pass
    return encode.short_string(text)


def _or_skipped(read: Callable[[bytes], tuple[int, Any]], size: Callable[[bytes], int]) -> Callable[[bytes], Any]:
    def tolerant(data: bytes) -> tuple[int, Any]:
        try:
            return read(data)
        except (ValueError, OverflowError, OSError, RecursionError):
            return size(data), None

    return tolerant


def make_codec_tolerant() -> None:
    decode.METHODS["shortstr"] = _read_short_string
    encode.METHODS["shortstr"] = _write_short_string
    decode.METHODS["table"] = _or_skipped(decode.field_table, lambda data: 4 + int.from_bytes(data[:4]))
    decode.METHODS["timestamp"] = _or_skipped(decode.timestamp, lambda data: 8)
