"""Plain text, and whatever else is text but not well-formed, by line."""

import re
from collections.abc import Iterator

from sitewarden.detect.document import Block, Document, tidy
from sitewarden.detect.formats.body import Body
from sitewarden.detect.formats.limits import MAX_ITEMS, check_limit, collect
from sitewarden.detect.model import Rules

_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


def read_text(body: Body, rules: Rules) -> Document:
    check_limit(body.text.count("\n"), MAX_ITEMS, "lines")
    return Document("text", collect(lines(_TERMINAL_COLOUR.sub("", body.text))))


def lines(text: str) -> Iterator[Block]:
    return (Block(line) for line in map(tidy, text.splitlines()) if line)
