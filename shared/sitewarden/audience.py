"""Whose pages may a search find?"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from sitewarden.ids import derived_id


@dataclass(frozen=True, slots=True)
class Audience:
    name: str
    """The same for all who may see the same, so that it can key a cache."""
    website_ids: frozenset[int]
    foreign_ids: frozenset[int]
    """Those of them that it sees only because they are public, and so without the pages that say `noindex`."""

    @classmethod
    def of(cls, own_ids: Iterable[int], public_ids: Iterable[int] = ()) -> Self:
        own = frozenset(own_ids)
        foreign = frozenset(public_ids) - own
        return cls(derived_id(sorted(own), sorted(foreign)), own | foreign, foreign)
