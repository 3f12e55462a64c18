"""What is asked of the index's shards, and what do they answer?"""

from typing import NamedTuple, Protocol

from sitewarden.audience import Audience
from sitewarden.errors import SitewardenError
from sitewarden.search.query import Query


class Unavailable(SitewardenError):
    """No shard at all answers."""


class Ask(NamedTuple):
    query: Query
    wanted: int
    skipped: int = 0
    """So many of the best are on earlier pages, and need no snippet."""
    corrects: bool = True
    """If nothing is found, suggest another query."""


class Hit(NamedTuple):
    score: float
    title: str
    snippet: str
    link: str
    website_id: int
    digest: str
    """Of its text."""
    seniority: tuple[int, float]
    """Of pages with one text, the least is the first."""


class Correction(NamedTuple):
    """The least is the best."""

    edits: float
    doubt: float
    query: Query


class Answer(NamedTuple):
    hits: list[Hit]
    """The best first."""
    total: int
    correction: Correction | None = None


class Shards(Protocol):
    async def edition(self) -> object:
        """It differs whenever the answers may."""

    async def ask(self, ask: Ask, audience: Audience) -> tuple[list[Answer], bool]:
        """The answers, and whether they leave out a part of the index. Raises Unavailable."""
