"""Which channels stand for an address for alerts, as a table or another monitor has it?"""

import re
from urllib.parse import parse_qs, unquote, urlsplit

from sitewarden.channels import ChannelInput
from sitewarden.configuration.checking import validated
from sitewarden.errors import InvalidInput


def scheme_of(address: str) -> str:
    """The only part of it that cannot be secret."""
    return found[0].lower() if (found := re.match(r"[A-Za-z0-9]{1,32}:(//)?", address)) else "unknown"


def channels_for(address: str) -> list[ChannelInput]:
    scheme = scheme_of(address)
    if scheme.startswith("mailto"):
        return [validated(ChannelInput, {"kind": "email", "to": to}) for to in _recipients(address)]
    if re.search(r"\{[{%]", address):
        raise InvalidInput("it is a template")
    kind = "webhook" if scheme in ("http://", "https://") else "apprise"
    return [validated(ChannelInput, {"kind": kind, "url": address})]


def _recipients(address: str) -> list[str]:
    """Apprise's form names a mail server and its login too, which are not kept."""
    if "://" not in address:
        return [unquote(address.partition(":")[2])]
    try:
        parts = urlsplit(address)
    except ValueError:
        raise InvalidInput("it is not a URL") from None
    query = parse_qs(parts.query.replace("+", "%2B"))
    named = " ".join([unquote(parts.path), *(value for key in ("to", "cc", "bcc") for value in query.get(key, ()))])
    user = unquote(parts.username or "") or query.get("user", [""])[0]
    own = user if "@" in user else f"{user}@{parts.hostname}"
    return [word for word in re.split(r"[\s,;/<>:]+", named) if "@" in word] or [own]
