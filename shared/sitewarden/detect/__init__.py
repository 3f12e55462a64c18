"""Bytes to documents to changes. This package has no network, store or clock of its own.

`examination` tells the whole story of a check, and `docs/detection.md` says what is ignored and why.
"""

from sitewarden.detect.examination import SecondLook, examine, examine_error, rules_key
from sitewarden.detect.memory import forget, learned_rules
from sitewarden.detect.model import (
    MAX_FINDING_TEXT,
    Capture,
    Certificate,
    Evidence,
    Finding,
    LearnedRule,
    Outline,
    Rules,
    Unreadable,
    Verdict,
)
from sitewarden.detect.rules import check_rules
from sitewarden.detect.security.transport import transport_key
from sitewarden.detect.stateless import compare
from sitewarden.detect.words import word_diff

__all__ = [
    "MAX_FINDING_TEXT",
    "Capture",
    "Certificate",
    "Evidence",
    "Finding",
    "LearnedRule",
    "Outline",
    "Rules",
    "SecondLook",
    "Unreadable",
    "Verdict",
    "check_rules",
    "compare",
    "examine",
    "examine_error",
    "forget",
    "learned_rules",
    "rules_key",
    "transport_key",
    "word_diff",
]
