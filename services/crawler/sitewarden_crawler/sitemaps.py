"""Which URLs does a sitemap list?"""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from sitewarden.detect import Capture, Unreadable
from sitewarden.detect.decoding import decode
from sitewarden.detect.formats.syntax import local_name, parse_xml
from sitewarden.urls import resolve

# The protocol's own limits.
MAX_BYTES = 50 * 1024 * 1024
MAX_URLS = 50_000

MAX_SITEMAPS_IN_INDEX = 500
MAX_SITEMAPS_IN_ROBOTS = 20
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Sitemap:
    urls: tuple[str, ...]
    """The most recently modified first, so that a budget goes to those."""
    is_index: bool = False

    @property
    def limit(self) -> int:
        return MAX_SITEMAPS_IN_INDEX if self.is_index else MAX_URLS


def read_sitemap(capture: Capture) -> Sitemap:
    """By its bytes, since sitemaps are served under every content type. Raises Unreadable."""
    text = decode(_unzipped(capture.body), None)
    if not text.lstrip().startswith("<"):
        lines = (line.strip() for line in text.splitlines())
        return _sitemap(capture, [(line, "") for line in lines if line.startswith(("http://", "https://"))], False)
    root = parse_xml(text)
    if root is None or (kind := local_name(root.tag)) not in ("urlset", "sitemapindex"):
        raise Unreadable("it is not a sitemap")
    # Only direct children: images and videos have a `loc` of their own further down.
    items = ({local_name(field.tag): (field.text or "").strip() for field in item} for item in root)
    listed = [(item["loc"], item.get("lastmod", "")) for item in items if item.get("loc")]
    return _sitemap(capture, listed, kind == "sitemapindex")


def _sitemap(capture: Capture, listed: list[tuple[str, str]], is_index: bool) -> Sitemap:
    newest_first = sorted(listed, key=lambda item: _moment(item[1]), reverse=True)
    urls = (resolve(capture.url, location) for location, _ in newest_first)
    return Sitemap(tuple(dict.fromkeys(filter(None, urls))), is_index)


def _moment(lastmod: str) -> datetime:
    with suppress(ValueError):
        moment = datetime.fromisoformat(lastmod)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return _LONG_AGO


def _unzipped(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    inflater = zlib.decompressobj(wbits=31)
    try:
        content = inflater.decompress(body, MAX_BYTES + 1)
    except zlib.error:
        raise Unreadable("its gzip data is damaged") from None
    if len(content) > MAX_BYTES:
        raise Unreadable(f"it unpacks to more than the limit of {MAX_BYTES:,} bytes")
    if not inflater.eof:
        raise Unreadable("its gzip data is cut short")
    return content
