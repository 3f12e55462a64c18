"""What must a crawl database do with ranks?"""

from typing import Protocol


class Ranks(Protocol):
    pass
