"""How much does a change matter?"""

from enum import StrEnum


class Severity(StrEnum):
    INFO = "info"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        """Compare ranks, not members: members are strings and sort by the alphabet."""
        return _RANKS[self]

    def at_least(self, floor: "Severity") -> bool:
        return self.rank >= floor.rank


_RANKS = {severity: rank for rank, severity in enumerate(Severity)}
