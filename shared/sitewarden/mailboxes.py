"""What is an e-mail address?"""

import re
from contextlib import suppress

from sitewarden.errors import InvalidInput

MAX_ADDRESS_LENGTH = 254

_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_ADDRESS = re.compile(rf"{_ATOM}(\.{_ATOM})*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*")
_NAMED = re.compile(r"([^<>\x00-\x1f]*)<([^<>]*)>")


def parse_address(text: str) -> str:
    """One bare address, with its domain in ASCII."""
    local, _, domain = text.strip().rpartition("@")
    if len(text) <= MAX_ADDRESS_LENGTH:
        with suppress(UnicodeError):
            address = f"{local}@{domain.encode('idna').decode()}"
            # A mail library would decode what follows =? into any character at all.
            if _ADDRESS.fullmatch(address) and "=?" not in address:
                return address
    raise InvalidInput(f"it must be one address such as ana@example.com, of at most {MAX_ADDRESS_LENGTH} characters")


def parse_mailbox(text: str) -> tuple[str, str]:
    """The name, which may be left out, and the address of `Name <address>`."""
    named = _NAMED.fullmatch(text.strip())
    return (named[1].strip(' "'), parse_address(named[2])) if named else ("", parse_address(text))
