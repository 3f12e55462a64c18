"""Which reader turns a body that is not HTML into a document?"""

from collections.abc import Callable

from sitewarden.detect.document import Document
from sitewarden.detect.model import Capture, Rules

Reader = Callable[[Capture, Rules], Document | None]
"""Returns None for a body that is not its format, and raises `Unreadable` past a limit."""

READERS: list[Reader] = []


def read_other(capture: Capture, rules: Rules) -> Document | None:
    """The document of the first reader that knows the body, or None if the body is HTML."""
    return next((document for reader in READERS if (document := reader(capture, rules)) is not None), None)
