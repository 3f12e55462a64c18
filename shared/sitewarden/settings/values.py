"""Which kinds of value do several settings take?"""

from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated
from urllib.parse import SplitResult, urlsplit

from pydantic import BeforeValidator


def server_parts(url: str) -> SplitResult | None:
    """None unless it names one server and has no query or fragment."""
    try:
        parts = urlsplit(url)
        named = parts.hostname and parts.port != 0 and url.isprintable() and " " not in parts.hostname
    except ValueError:
        return None
    return parts if named and not parts.query and not parts.fragment else None


def _networks(value: object) -> object:
    if isinstance(value, str):
        return [ip_network(part.strip(), strict=False) for part in value.split(",") if part.strip()]
    return value


Networks = Annotated[tuple[IPv4Network | IPv6Network, ...], BeforeValidator(_networks)]
