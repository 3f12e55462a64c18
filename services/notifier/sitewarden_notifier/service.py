"""An event becomes one stored delivery for each channel that wants it, and each delivery is tried on its own."""

import asyncio
from functools import partial

from sitewarden.alerts import Senders
from sitewarden.broker import Broker, Origin
from sitewarden.catalog import Catalog
from sitewarden.crawldb import CrawlDb
from sitewarden.messages import ChangeDetected, DeliveryDue
from sitewarden.runtime.loops import repeat
from sitewarden.settings import Settings
from sitewarden_notifier.attempts import Attempts
from sitewarden_notifier.dispatch import Dispatcher
from sitewarden_notifier.intake import Intake
from sitewarden_notifier.opinions import Advisor
from sitewarden_notifier.upkeep import Upkeep

EVENTS_AT_ONCE = 64
LETTERS_AT_ONCE = 4


class Notifier:
    def __init__(self, settings: Settings, catalog: Catalog, db: CrawlDb, broker: Broker) -> None:
        self._senders = Senders.from_settings(settings)
        self._advising = Advisor.from_settings(settings, catalog, db)
        self._broker = broker
        self._dispatcher = Dispatcher(catalog.outbox, Attempts(catalog.channels, self._senders))
        self._intake = Intake(catalog.deliveries, self._dispatcher.wake)
        self._upkeep = Upkeep(catalog, db, broker, self._dispatcher.wake)

    async def run(self, stop: asyncio.Event) -> None:
        consume, upkeep = self._broker.consume, self._upkeep
        async with self._senders, self._advising as advisor, asyncio.TaskGroup() as group:
            on_event = partial(self._on_event, advisor)
            group.create_task(consume(ChangeDetected, on_event, prefetch=EVENTS_AT_ONCE, stop=stop))
            group.create_task(self._dispatcher.run(stop))
            group.create_task(repeat("releasing held deliveries", upkeep.release_held, 1, stop))
            group.create_task(repeat("noticing ended runs", upkeep.notice_ended_runs, 2, stop))
            group.create_task(repeat("sending dead letters", upkeep.send_dead_letters, 1, stop))
            group.create_task(consume(DeliveryDue, upkeep.on_letter, prefetch=LETTERS_AT_ONCE, stop=stop))
            group.create_task(repeat("forgetting old deliveries", upkeep.forget_old, 600, stop))

    async def _on_event(self, advisor: Advisor, event: ChangeDetected, origin: Origin) -> None:
        await self._intake.take(await advisor.advise(event))
