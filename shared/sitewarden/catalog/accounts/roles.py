"""What may a user or a token do within its customer?"""

from enum import StrEnum


class Role(StrEnum):
    """Each may do all that those before may."""

    VIEWER = "viewer"
    EDITOR = "editor"
    ADMINISTRATOR = "administrator"

    @property
    def rank(self) -> int:
        return [*Role].index(self)
