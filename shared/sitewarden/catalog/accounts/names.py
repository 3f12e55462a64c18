"""What may a customer, a user or a token be called?"""

from string import ascii_lowercase, ascii_uppercase
from typing import Annotated

from pydantic import AfterValidator, Field

from sitewarden.errors import InvalidInput

MAX_NAME = 200

# Unicode's own folding makes one name of different people's: it turns the Kelvin sign into a k.
_FOLDED = str.maketrans(ascii_uppercase, ascii_lowercase)


def _check(name: str) -> str:
    if not (name := name.strip()) or not name.isprintable():
        raise InvalidInput("it must be one line of text, and not blank")
    return name


def fold(name: str) -> str:
    return name.strip().translate(_FOLDED)


Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME), AfterValidator(_check)]
UserName = Annotated[Name, AfterValidator(fold)]
