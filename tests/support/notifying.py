"""The notifier in the test's own process, on real stores, with a webhook receiver."""

from sitewarden.broker import Broker
from sitewarden.channels import ChannelInput
from sitewarden.ids import random_id
from sitewarden.messages import ChangeDetected
from sitewarden.settings import Settings
from sitewarden.websites import WebsiteInput
from sitewarden_notifier import Notifier
from tests.support.records import URL, a_change
from tests.support.site import reply
from tests.support.waiting import running, until


def an_event(*severities, **fields):
    usual = {"event_id": random_id(), "customer_id": 1, "website_id": 1, "crawl_run_id": "run", "final": True}
    changes = [a_change(severity=severity, new="fermé ⚓\nfor now") for severity in severities]
    return ChangeDetected(**usual | {"website_url": URL, "changes": changes} | fields)


class Notifying:
    def __init__(self, catalog, db, transport, receiver):
        self.catalog, self.db, self.transport, self.receiver = catalog, db, transport, receiver
        self.broker = Broker(transport)
        self.channels = {}

    async def subscribe(self, **preferences):
        """Add a website with those channels. One that is new is a webhook at the receiver."""
        for name in [name for name in preferences if name not in self.channels]:
            self.receiver.pages.setdefault(f"/{name}", reply(204))
            channel = ChannelInput(kind="webhook", url=self.receiver.url(f"/{name}"))
            self.channels[name] = await self.catalog.channels.add(1, channel)
        notify = [{"channel_id": self.channels[name].id, **wanted} for name, wanted in preferences.items()]
        self.website = await self.catalog.websites.add(1, WebsiteInput(url=URL, notify=notify))

    async def publish(self, *severities, times=1, **fields):
        event = an_event(*severities, website_id=self.website.id, **fields)
        for _ in range(times):
            await self.broker.publish(event)
        return event

    def notifiers(self, count=1, **given):
        settings = Settings(**{"allow_networks": "127.0.0.0/8"} | given)
        return running(*(Notifier(settings, self.catalog, self.db, self.broker).run for _ in range(count)))

    async def deliveries(self, at_least=0, **equal):
        """Oldest first."""

        async def found():
            rows = await self.catalog.deliveries.page(1, None, 9999, **equal)
            return len(rows) >= at_least and [[delivery for _, delivery in reversed(rows)]]

        return (await until(found))[0]

    async def execute(self, statement):
        async with self.catalog.engine.begin() as connection:
            return await connection.execute(statement)
