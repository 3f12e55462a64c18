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

    @classmethod
    def of(cls, website_ids: Iterable[int]) -> Self:
        ordered = sorted(website_ids)
        return cls(derived_id(ordered), frozenset(ordered))
