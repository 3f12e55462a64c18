"""What was asked for, and how does a benchmark give up?"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROWS = ("first", "same", "token", "304")


class Failed(Exception):
    """A contender did not do the work, so its figures would mean nothing. A missed target is not a failure."""


@dataclass(frozen=True)
class Options:
    size: float
    rows: Sequence[str]
    ours: bool
    profile: Path | None

    def scaled(self, full: int) -> int:
        return max(1, round(full * self.size))

    def profile_of(self, name: str) -> Path | None:
        return self.profile / f"{name}.txt" if self.profile else None
