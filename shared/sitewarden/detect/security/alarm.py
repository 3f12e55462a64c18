"""What does a rule for security facts look at, and what does it raise?"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sitewarden.detect.document import Document, Fact
from sitewarden.detect.model import Finding

MAX_ALARMS = 200
"""For each rule. Past it the gravest are kept."""


class Alarm(NamedTuple):
    finding: Finding
    once: str = ""
    """Names the thing, such as a script, about which a page alerts only once."""
    may_be_per_request: bool = False
    """Only a value changed and no code, so a second fetch that brings yet another value explains it."""


@dataclass(frozen=True)
class Sides:
    old: Document
    new: Document
    url: str
    inventory: frozenset[str] = frozenset()

    @cached_property
    def fields(self) -> frozenset[str]:
        """What the new page asks for."""
        return frozenset(self.counts("field")[1])

    def facts(self, kind: str) -> tuple[list[Fact], list[Fact]]:
        return [f for f in self.old.facts if f.kind == kind], [f for f in self.new.facts if f.kind == kind]

    def gone_and_come(self, kind: str) -> tuple[list[Fact], list[Fact]]:
        """The facts of a kind whose values only one side has."""
        before, after = ({fact.value: fact for fact in side} for side in self.facts(kind))
        return [f for v, f in before.items() if v not in after], [f for v, f in after.items() if v not in before]

    def counts(self, kind: str) -> tuple[Counter[str], Counter[str]]:
        before, after = self.facts(kind)
        return Counter(fact.value for fact in before), Counter(fact.value for fact in after)
