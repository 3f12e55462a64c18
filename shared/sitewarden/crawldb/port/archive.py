"""What must a crawl database do with archive?"""

from typing import Protocol


class Archive(Protocol):
    pass
