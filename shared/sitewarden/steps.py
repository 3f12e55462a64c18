"""What may a browser do on a page before it is read?"""

from typing import Annotated

from pydantic import BeforeValidator, Field, ValidationError, field_validator

from sitewarden.wire import Input, explain

MAX_STEPS = 20
MAX_SELECTOR_LENGTH = 1000
MAX_WAIT_SECONDS = 30

Selector = Annotated[str, Field(min_length=1, max_length=MAX_SELECTOR_LENGTH)]


class Fill(Input):
    fill: Selector
    value: str = Field(max_length=10_000, repr=False)

    @property
    def target(self) -> str:
        return self.fill


class Click(Input):
    click: Selector

    @property
    def target(self) -> str:
        return self.click


class Wait(Input):
    wait: Selector | Annotated[float, Field(gt=0, le=MAX_WAIT_SECONDS)]
    """For an element to be visible, or for so many seconds."""

    @property
    def target(self) -> str | float:
        return self.wait

    @field_validator("wait", mode="before")
    @classmethod
    def _one_reason(cls, wait: object) -> object:
        """Left to itself, pydantic gives a reason for each half of the union."""
        is_selector = isinstance(wait, str) and 0 < len(wait) <= MAX_SELECTOR_LENGTH
        is_time = isinstance(wait, int | float) and not isinstance(wait, bool) and 0 < wait <= MAX_WAIT_SECONDS
        if not is_selector and not is_time:
            raise ValueError(f"give a selector, or more than 0 and at most {MAX_WAIT_SECONDS} seconds")
        return wait


Step = Fill | Click | Wait
_KINDS: dict[str, type[Step]] = {"fill": Fill, "click": Click, "wait": Wait}


def _read(given: object) -> object:
    if isinstance(given, Step):
        return given
    kinds = [kind for name, kind in _KINDS.items() if isinstance(given, dict) and name in given]
    if len(kinds) != 1:
        raise ValueError(
            'a step is {"fill": SELECTOR, "value": TEXT}, {"click": SELECTOR} or {"wait": SELECTOR or SECONDS}'
        )
    try:
        return kinds[0].model_validate(given)
    except ValidationError as error:
        raise ValueError(explain(error)) from None


Steps = Annotated[tuple[Annotated[Step, BeforeValidator(_read)], ...], Field(max_length=MAX_STEPS)]
