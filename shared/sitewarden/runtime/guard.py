"""Which addresses may we connect to on a user's say-so?"""

import errno
import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network
AddressInfo = tuple[int, int, int, str, tuple[object, ...]]

# The connector merges the errors of several addresses into a plain OSError, and only this number survives.
REFUSED = errno.EPERM

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Not public, although `is_global` says so in some releases of Python 3.11.
_SPECIAL = (IPv4Network("192.0.0.0/24"), IPv4Network("192.88.99.0/24"), IPv6Network("3fff::/20"))


def _unwrap(address: Address) -> Address:
    """The IPv4 address that an IPv6 address stands for, if any."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def is_public(address: Address) -> bool:
    address = _unwrap(address)
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in network for network in _SPECIAL)


class Guard:
    def __init__(self, allowed: Iterable[Network], setting: str = "SITEWARDEN_ALLOW_NETWORKS") -> None:
        self._allowed = tuple(allowed)
        self._setting = setting

    def allows(self, address: Address) -> bool:
        return is_public(address) or any(_unwrap(address) in net or address in net for net in self._allowed)

    def check(self, address: Address) -> None:
        if not self.allows(address):
            raise OSError(REFUSED, f"{address} is not a public address, and {self._setting} does not allow it")

    def open_socket(self, info: AddressInfo) -> socket.socket:
        """A socket factory sees the address really connected to; a resolver never sees literals."""
        family, kind, protocol, _, target = info
        self.check(ip_address(str(target[0])))
        return socket.socket(family, kind, protocol)
