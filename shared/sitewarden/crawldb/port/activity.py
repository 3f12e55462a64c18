"""What must a crawl database do with activity?"""

from typing import Protocol


class Activity(Protocol):
    pass
