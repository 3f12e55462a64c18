"""Which document does a capture hold, under the user's rules?"""

from dataclasses import replace

from sitewarden.detect.claims import with_claims
from sitewarden.detect.document import Document
from sitewarden.detect.formats import read_other
from sitewarden.detect.markup import read_html
from sitewarden.detect.model import Capture, Rules, Unreadable
from sitewarden.detect.page_rules import for_page, requested
from sitewarden.detect.rules import apply_patterns

MAX_BODY_BYTES = 64 * 1024 * 1024


def read(capture: Capture, rules: Rules) -> Document:
    if is_redirect(capture):
        return Document("redirect")
    if len(capture.body) > MAX_BODY_BYTES:
        raise Unreadable(f"it has {len(capture.body)} bytes; the detector's limit is {MAX_BODY_BYTES}")
    rules = for_page(rules, requested(capture))
    return with_claims(apply_patterns(read_other(capture, rules) or read_html(capture, rules), rules), rules)


def is_redirect(capture: Capture) -> bool:
    return 300 <= capture.status < 400 and capture.header("location") is not None


class Reading:
    """A capture and its documents, each read when first needed."""

    def __init__(self, capture: Capture, rules: Rules) -> None:
        self.capture, self._rules = capture, rules
        self._documents: dict[Rules, Document] = {}

    @property
    def document(self) -> Document:
        return self._under(replace(self._rules, alert_when=()))

    @property
    def unfiltered(self) -> Document:
        """Without what `ignore` and `only` take out."""
        return self._under(Rules()) if self._rules.ignore or self._rules.only else self.document

    def _under(self, rules: Rules) -> Document:
        if rules not in self._documents:
            self._documents[rules] = read(self.capture, rules)
        return self._documents[rules]
