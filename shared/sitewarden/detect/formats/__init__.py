"""Which reader turns a body that is not HTML into a document?"""

from collections.abc import Callable

from sitewarden.detect.document import Document
from sitewarden.detect.formats.binary import read_binary
from sitewarden.detect.formats.body import Body
from sitewarden.detect.formats.csv import read_csv
from sitewarden.detect.formats.feed import read_feed
from sitewarden.detect.formats.json import read_json
from sitewarden.detect.formats.pdf import read_pdf
from sitewarden.detect.formats.plugins import read_by_plugin
from sitewarden.detect.formats.text import read_text
from sitewarden.detect.formats.xml import read_xml
from sitewarden.detect.model import Capture, Rules

Reader = Callable[[Body, Rules], Document | None]
"""Returns None for a body that is not its format, and raises `Unreadable` past a limit."""

READERS: list[Reader] = [read_by_plugin, read_pdf, read_binary, read_json, read_feed, read_xml, read_csv, read_text]


def read_other(capture: Capture, rules: Rules) -> Document | None:
    """The document of the first reader that knows the body, or None if the body is HTML or empty."""
    body = Body(capture)
    if body.is_html:
        return None
    return next((document for reader in READERS if (document := reader(body, rules)) is not None), None)
