"""What do all JSON shapes have in common?"""

from pydantic import AliasGenerator, BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel


class Model(BaseModel):
    """Reads snake_case or camelCase and writes snake_case. Unknown fields pass, so releases can overlap."""

    model_config = ConfigDict(
        alias_generator=AliasGenerator(validation_alias=to_camel),
        validate_by_name=True,
        loc_by_alias=False,
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )


class Input(Model):
    """Written by a person, so an unknown field is a typing mistake."""

    model_config = ConfigDict(extra="forbid")


def causes(error: ValidationError) -> list[tuple[str, str]]:
    """Each field that was refused, with the reason. Values are left out, since they may be secret."""
    return [
        (".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, "))
        for problem in error.errors(include_url=False)[:20]
    ]


def explain(error: ValidationError) -> str:
    return "; ".join(f"{name}: {cause}" if name else cause for name, cause in causes(error))
