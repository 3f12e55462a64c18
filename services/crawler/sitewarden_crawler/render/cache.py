"""Which resources need not be fetched again for the next page?"""

import re
from http import HTTPStatus

from sitewarden.detect import Capture

MAX_BYTES = 10_000_000

_STATIC = ("Script", "Stylesheet", "Font", "Image")
_FRESH = re.compile(r"(?<![\w-])max-age=0*[1-9]", re.IGNORECASE)
_NOT_TO_BE_KEPT = re.compile(r"no-store|no-cache|max-age=0+\b", re.IGNORECASE)

Key = tuple[str, frozenset[tuple[str, str]]]


class Cache:
    """Files that a server calls static. Data is never kept, so a second look at a page is a fresh one."""

    def __init__(self) -> None:
        self._replies: dict[Key, Capture] = {}
        self._size = 0

    def get(self, url: str, headers: dict[str, str]) -> Capture | None:
        return self._replies.get(_key(url, headers))

    def offer(self, kind: str, headers: dict[str, str], reply: Capture) -> None:
        control = reply.header("cache-control") or ""
        is_file = _FRESH.search(control) or reply.header("last-modified")
        size = len(reply.body) + sum(len(value) for _, value in (*reply.headers, *headers.items()))
        if (
            kind in _STATIC
            and reply.status == HTTPStatus.OK
            and is_file
            and not _NOT_TO_BE_KEPT.search(control)
            and reply.header("set-cookie") is None
            and self._size + size <= MAX_BYTES
        ):
            self._replies[_key(reply.url, headers)] = reply
            self._size += size


def _key(url: str, headers: dict[str, str]) -> Key:
    """Whatever the reply may vary with, credentials included, but for the page that asks."""
    return url, frozenset(header for header in headers.items() if header[0] != "Referer")
