"""What must a crawl database do with originals?"""

from typing import Protocol


class Originals(Protocol):
    pass
