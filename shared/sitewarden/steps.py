"""What may a browser do on a page before it is read?"""

from typing import Annotated

from pydantic import Field

from sitewarden.wire import Input

MAX_STEPS = 20

Selector = Annotated[str, Field(min_length=1, max_length=1000)]


class Fill(Input):
    fill: Selector
    value: str = Field(max_length=10_000, repr=False)


class Click(Input):
    click: Selector


class Wait(Input):
    wait: Selector | Annotated[float, Field(gt=0, le=30)]
    """For an element to be visible, or for so many seconds."""


Step = Fill | Click | Wait
Steps = Annotated[tuple[Step, ...], Field(max_length=MAX_STEPS)]
