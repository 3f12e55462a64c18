"""What may a website be tagged with?"""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, Field

from sitewarden.errors import InvalidInput
from sitewarden.wording import one_line

MAX_TAGS = 20
MAX_TAG_LENGTH = 50


def tag_key(tag: str) -> str:
    """Tags that differ only in case are one."""
    return one_line(tag).casefold()[:MAX_TAG_LENGTH]


def distinct(tags: Iterable[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for tag in tags:
        first.setdefault(tag_key(tag), tag)
    return tuple(first.values())


def _check_tag(text: str) -> str:
    if not (tag := one_line(text)):
        raise InvalidInput("a tag is empty")
    if "," in tag:
        raise InvalidInput(f"{tag!r} holds a comma, which separates tags")
    return tag


Tag = Annotated[str, Field(min_length=1, max_length=MAX_TAG_LENGTH), AfterValidator(_check_tag)]
Tags = Annotated[tuple[Tag, ...], Field(max_length=MAX_TAGS), AfterValidator(distinct)]
