"""What is stored of a text that a customer wants to find copies of, and of each page that reproduces it?"""

from datetime import datetime

from sitewarden.ids import derived_id
from sitewarden.wire import Model


class Original(Model):
    """It never changes, so its id stands for its text, which is stored beside it."""

    id: str
    customer_id: int
    name: str
    urls: tuple[str, ...]
    """Where it is published itself."""
    words: int
    excerpt: str
    created_at: datetime


class Passage(Model):
    original: str
    found: str
    """As the page has it."""


class Reproduction(Model):
    original_id: str
    website_id: int
    page_key: str
    url: str
    overlap: float
    """The share of the original's words that the page has, from 0 to 1."""
    words: int
    passages: tuple[Passage, ...]
    found_at: datetime
    gone_at: datetime | None = None
    """Since then the page no longer has it, or is gone itself."""

    @property
    def id(self) -> str:
        return derived_id(self.website_id, self.page_key, self.original_id)
