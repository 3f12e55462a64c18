"""What does the crawl database keep for the sake of search?"""

from typing import NamedTuple

from sitewarden.wire import Model


class Listed(NamedTuple):
    """A page, and the Unix time at which it last changed for a reader."""

    at: float
    website_id: int
    key: str


class Replica(Model):
    """An indexer, as it last reported. Shards count from 0."""

    url: str
    shard: int
    shards: int
    edition: str
    """It differs whenever the answers may."""
    filled: bool
    """It has been through the whole crawl database once."""
    seen_at: float
