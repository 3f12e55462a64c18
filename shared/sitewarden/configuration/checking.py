"""Do the fields that a file gives make a website? If not, where is each mistake?"""

import re
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from sitewarden.configuration.drafts import quoted
from sitewarden.configuration.frequencies import read_frequency
from sitewarden.errors import InvalidInput
from sitewarden.websites import WebsiteInput
from sitewarden.wording import cut, one_line

M = TypeVar("M", bound=BaseModel)
Path = tuple[str | int, ...]

NEVER_EMPTY = ("only", "ignore")
"""In YAML `only: #price` is a comment, and would watch the whole page."""

_SHOWN = 10
_LOGIN = re.compile(r"""(?<=://)\S*@|(?<![^\s'"])[^\s/:'"]+:[^\s/]*@""")


class Mistake(NamedTuple):
    path: Path
    cause: str

    @property
    def reason(self) -> str:
        return cut(one_line(without_login(self.cause)), 500)

    def __str__(self) -> str:
        name = cut(one_line(".".join(step[:100] for step in self.path if isinstance(step, str))), 100)
        return f"{name}: {self.reason}" if name else self.reason


class Mistakes(InvalidInput):
    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        self.mistakes = list(mistakes)[:_SHOWN]
        super().__init__("; ".join(map(str, self.mistakes)))


def without_login(text: str) -> str:
    """A URL that is refused may hold a password."""
    return _LOGIN.sub("", text[:5000])


def unknown(name: str, known: Collection[str], what: str) -> str:
    close = get_close_matches(name[:100], known, 1)
    return f"there is no {what} {quoted(name)}" + (f"; did you mean {quoted(close[0])}?" if close else "")


def validated(model: type[M], fields: Mapping[str, Any]) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise Mistakes(_mistake(model, problem) for problem in error.errors()[:_SHOWN]) from None


def _mistake(model: type[BaseModel], problem: Mapping[str, Any]) -> Mistake:
    path = problem["loc"]
    if problem["type"] == "extra_forbidden":
        return Mistake(path, unknown(str(path[-1]), model.model_fields if len(path) == 1 else (), "field"))
    if path and path[0] in NEVER_EMPTY and problem["input"] is None:
        return Mistake(path, "it is empty; put quotes round a selector that starts with #, or write []")
    words = {"missing": "it is missing", "tuple_type": "it must be a list", "string_type": "it must be text"}
    return Mistake(path, words.get(problem["type"]) or problem["msg"].removeprefix("Value error, "))


def website_of(fields: Mapping[str, Any]) -> WebsiteInput:
    """Its frequency may be in words."""
    given, mistakes = dict(fields), []
    if isinstance(given.get("frequency"), str):
        try:
            given["frequency"] = read_frequency(given.pop("frequency"))
        except InvalidInput as error:
            mistakes.append(Mistake(("frequency",), str(error)))
    try:
        website = validated(WebsiteInput, given)
    except Mistakes as error:
        raise Mistakes([*error.mistakes, *mistakes]) from None
    if mistakes:
        raise Mistakes(mistakes)
    return website
