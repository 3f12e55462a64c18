"""Alerts and channels with sensible values, and senders for which every host is a server of the test's own."""

import socket

from sitewarden.alerts import Alert
from sitewarden.channels import Channel
from sitewarden.clock import utc_now
from sitewarden.ids import random_id
from sitewarden.messages import ChangeDetected
from sitewarden.runtime.dns import CachingResolver
from tests.support.records import URL, a_change

PUBLIC_URL = "https://warden.example"


def an_event(*changes, **fields):
    usual = {"event_id": random_id(), "customer_id": 1, "website_id": 1, "website_url": URL, "final": True}
    return ChangeDetected(**usual | {"crawl_run_id": "run-1", "changes": changes or (a_change(),)} | fields)


def an_alert(*changes):
    return Alert("delivery-1", (an_event(*changes),))


def a_channel(kind, **fields):
    return Channel(id=1, customer_id=1, kind=kind, name="", created_at=utc_now(), **fields)


class EveryHostIs(CachingResolver):
    """It asks no name server, so no request can leave the machine."""

    def __init__(self, site):
        super().__init__()
        self._port = site.port

    async def resolve(self, host, port=0, family=socket.AF_UNSPEC):
        place = {"hostname": host, "host": "127.0.0.1", "port": self._port}
        return [place | {"family": socket.AF_INET, "proto": 0, "flags": socket.AI_NUMERICHOST}]
