"""What is stored of work on a whole website that waits for a crawler with time to spare?"""

from typing import NamedTuple


class Chore(NamedTuple):
    website_id: int
    asked_at: float
    """When it was last asked for, in Unix seconds."""
    after: str
    """The key of the page up to which it is done."""
