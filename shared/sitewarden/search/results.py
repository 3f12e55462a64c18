"""What does a search give?"""

from dataclasses import dataclass
from functools import cached_property

from pydantic_core import to_json

from sitewarden.search.query import Query
from sitewarden.search.shards import Hit

PAGE_SIZE = 10
MAX_PAGE_SIZE = 100
MAX_RESULTS = 1000
"""Paging ends here."""


@dataclass(frozen=True)
class Results:
    query: Query
    """What was searched for."""
    hits: list[Hit]
    total: int
    """Copies that come after these hits may still be counted."""
    next_offset: int | None
    corrected: bool
    partial: bool

    @cached_property
    def json(self) -> bytes:
        return to_json([{"title": hit.title, "snippet": hit.snippet, "link": hit.link} for hit in self.hits])
