"""What is stored of the ranking of a website's pages?"""

from datetime import datetime
from typing import NamedTuple

from sitewarden.wire import Model


class Ranking(Model):
    website_id: int
    ranked_at: datetime
    pages: int
    links: int


class Claim(NamedTuple):
    """A website to rank, and how often its links had been reported as changed by then."""

    website_id: int
    reports: int
