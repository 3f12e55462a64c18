"""Where in time does a listing stand?"""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Position:
    """Where a newest-first listing goes on."""

    microseconds: int
    id: str


NEWEST = Position(2**63 - 1, "")


def microseconds(moment: datetime) -> int:
    """Times are indexed as integers, since MongoDB cuts its own to milliseconds."""
    return round(moment.timestamp() * 1_000_000)
