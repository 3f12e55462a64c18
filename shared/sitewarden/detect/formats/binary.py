"""Anything that is not text, by hash."""

import hashlib

from sitewarden.detect.document import Document, Fact
from sitewarden.detect.formats.body import Body
from sitewarden.detect.model import Rules


def read_binary(body: Body, rules: Rules) -> Document | None:
    return by_hash(body.data) if body.is_binary else None


def by_hash(data: bytes) -> Document:
    value = f"{len(data):,} bytes, SHA-256 {hashlib.sha256(data).hexdigest()}"
    return Document("binary", facts=(Fact("bytes", "", value),))
