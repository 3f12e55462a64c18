"""Which attributes say nothing of an element? One that is given a meaning must stop being plain here."""

from collections.abc import Callable

from sitewarden.detect.markup.hiding import has_hiding_class, hides
from sitewarden.detect.markup.marks import may_hint
from sitewarden.detect.markup.scope import MAX_NAMES_LENGTH, SCOPE_ATTRIBUTES, TELLING_ROLES
from sitewarden.detect.recall import recalled

HIDDEN_EMAIL = "data-cfemail"


def is_handler(name: str) -> bool:
    return name.startswith("on") and name.isalpha()


@recalled
def may_matter(name: str) -> bool:
    return name in SCOPE_ATTRIBUTES or name == HIDDEN_EMAIL or is_handler(name)


@recalled
def class_tells(names: str) -> bool:
    return may_hint(names[:MAX_NAMES_LENGTH]) or has_hiding_class(names)


@recalled
def is_plain_class(names: str) -> bool:
    return "disabled" not in names and not class_tells(names)


def is_plain_id(name: str) -> bool:
    return not may_hint(name[:MAX_NAMES_LENGTH])


_PLAIN_VALUES: dict[str, Callable[[str], bool]] = {
    "id": is_plain_id,
    "role": lambda role: role not in TELLING_ROLES,
    "style": lambda style: not hides(style),
}


@recalled
def plainness(name: str) -> bool | Callable[[str], bool]:
    """Whether an attribute is plain, or else the rule for its value."""
    return _PLAIN_VALUES.get(name) or not (may_matter(name) or name == "aria-disabled")
