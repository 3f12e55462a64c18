"""Which request headers may a website have, and which of their values are secret?"""

import re

from sitewarden.errors import InvalidInput

MAX_HEADERS = 50
MAX_VALUE_LENGTH = 8192

TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]{1,100}")
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_OURS = {"connection", "content-length", "if-modified-since", "if-none-match", "range", "transfer-encoding", "upgrade"}
# Any header can carry a credential, so the harmless ones are listed and not the secret ones.
_HARMLESS = {"accept", "accept-language", "cache-control", "dnt", "from", "pragma", "user-agent"}


def check_headers(headers: dict[str, str]) -> dict[str, str]:
    if len(headers) > MAX_HEADERS:
        raise InvalidInput(f"there are {len(headers)} headers; the limit is {MAX_HEADERS}")
    for name, value in headers.items():
        if not TOKEN.fullmatch(name):
            raise InvalidInput(f"{name[:100]!r} is not a header name")
        if name.lower() in _OURS:
            raise InvalidInput(f"{name} is set by the crawler and cannot be given")
        if name.lower() == "proxy-authorization":
            raise InvalidInput(f"{name} would reach the site; give the login in the proxy's URL")
        if CONTROL.search(value):
            raise InvalidInput(f"the value of {name} holds a line break or control character")
        if len(value) > MAX_VALUE_LENGTH:
            raise InvalidInput(f"the value of {name} is longer than {MAX_VALUE_LENGTH} characters")
    return headers


def harmless(headers: dict[str, str]) -> dict[str, str]:
    """Those that may go to another site."""
    return {name: value for name, value in headers.items() if name.lower() in _HARMLESS}
