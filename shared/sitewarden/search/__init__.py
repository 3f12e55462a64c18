"""What is asked of the index, and what does it answer?"""

from typing import Protocol


class Index(Protocol):
    pass
