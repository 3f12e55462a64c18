"""How much of a website's history is kept?"""

from typing import Annotated, Self

from pydantic import Field

from sitewarden.wire import Input

Days = Annotated[int, Field(ge=0, le=10_000)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]


class Retention(Input):
    """A limit that is null is the operator's, and 0 is no limit."""

    max_days: Days | None = Field(None, description="How far back changes, runs and replaced snapshots are kept.")
    max_snapshots: Count | None = Field(None, description="Of each page, besides those that a kept change shows.")
    max_changes: Count | None = Field(None, description="Noise is counted apart, so it never displaces a real change.")
    max_runs: Count | None = Field(None, description="Besides those that found a kept change.")

    def over(self, defaults: Self) -> Self:
        return defaults.model_copy(update={name: limit for name, limit in self if limit is not None})

    @property
    def has_limits(self) -> bool:
        return any(limit for _, limit in self)
