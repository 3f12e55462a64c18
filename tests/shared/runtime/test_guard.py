"""As a pure function: no test connects to any of these addresses."""

from ipaddress import ip_address, ip_network

import pytest

from sitewarden.runtime.guard import Guard

NOT_PUBLIC = """
    127.0.0.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 198.18.0.1 192.0.0.9 224.0.0.1 240.0.0.1
    255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ff0e::1 2001:db8::1 2001::1 64:ff9b:1::1
    ::ffff:127.0.0.1 ::ffff:100.64.0.1 ::127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::
"""
PUBLIC = "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808"


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_refused(address):
    assert not Guard([]).allows(ip_address(address))


@pytest.mark.parametrize("address", PUBLIC.split())
def test_a_public_address_is_allowed(address):
    assert Guard([]).allows(ip_address(address))


def test_an_allowed_network_opens_itself_and_nothing_else():
    guard = Guard([ip_network("10.1.0.0/16"), ip_network("fd00::/8")])
    addresses = ["10.1.2.3", "::ffff:10.1.2.3", "fd00::1", "10.2.0.1", "127.0.0.1"]
    assert [guard.allows(ip_address(address)) for address in addresses] == [True, True, True, False, False]
