"""How do events become stored deliveries? Those that arrive together are stored together."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from sitewarden.catalog.deliveries import Deliveries
from sitewarden.clock import utc_now
from sitewarden.deliveries import DeliveryStatus, Parcel
from sitewarden.messages import ChangeDetected
from sitewarden_notifier.routing import LONGEST_URGENT_WAIT, route

BYTES_AT_ONCE = 4_000_000


@dataclass(slots=True)
class _Batch:
    events: list[ChangeDetected] = field(default_factory=list)
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    is_stored: bool = False


class Intake:
    def __init__(self, deliveries: Deliveries, wake: Callable[[Iterable[int]], None]) -> None:
        """`wake` hears which channels have something new to send."""
        self._deliveries = deliveries
        self._wake = wake
        self._storing = asyncio.Lock()
        self._open: _Batch | None = None

    async def take(self, event: ChangeDetected) -> None:
        """Returns when its deliveries are stored. The first of a batch stores all that join it meanwhile."""
        if batch := self._open:
            batch.events.append(event)
            await batch.ended.wait()
            if not batch.is_stored:
                # Alone, so that an event which cannot be stored does not spend the attempts of others.
                await self._store([event])
            return
        batch = self._open = _Batch([event])
        try:
            async with self._storing:
                self._open = None
                await self._store(batch.events)
                batch.is_stored = True
        finally:
            self._open = None if self._open is batch else self._open
            batch.ended.set()

    async def _store(self, events: list[ChangeDetected]) -> None:
        recipients = await self._deliveries.recipients({event.website_id for event in events})
        now, parcels, size = utc_now(), [], 0
        later = {event.website_id for event in events if event.sequence > 1}
        told = await self._deliveries.told(later, now - LONGEST_URGENT_WAIT) if later else set()
        for event in events:
            for recipient in recipients.get(event.website_id, ()):
                just_told = (recipient.channel_id, event.crawl_run_id) in told
                if parcel := route(event, recipient, now, just_told=just_told):
                    parcels.append(parcel)
                    size += len(parcel.payload)
                if size > BYTES_AT_ONCE:
                    await self._add(parcels)
                    parcels, size = [], 0
        await self._add(parcels)

    async def _add(self, parcels: list[Parcel]) -> None:
        await self._deliveries.add(parcels)
        self._wake(each.delivery.channel_id for each in parcels if each.delivery.status is DeliveryStatus.PENDING)
