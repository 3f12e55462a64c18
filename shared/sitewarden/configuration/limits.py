"""How large may a file of websites be?"""

from sitewarden.errors import InvalidInput

MAX_UPLOAD_BYTES = 50_000_000
MAX_TEXT_BYTES = 20_000_000
MAX_LINES = 1_000_000
MAX_WEBSITES = 50_000
MAX_CHANNELS = 200
MAX_EXPANDED = 64_000_000
"""What a file may come to, once it is unpacked and what its websites share is written out for each."""


class Allowance:
    """Counts something while it is made, so that the refusal comes before the memory is gone."""

    def __init__(self, limit: int, what: str) -> None:
        self.left = limit
        self._refusal = f"the file has more than the limit of {limit:,} {what}; split it"

    def spend(self, amount: int = 1) -> None:
        self.left -= amount
        if self.left < 0:
            raise TooLarge(self._refusal)


class TooLarge(InvalidInput):
    """It concerns the whole file, and not the row that was being read."""
