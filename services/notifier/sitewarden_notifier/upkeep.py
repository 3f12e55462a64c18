"""What happens to deliveries apart from their attempts? They are released, dead-lettered, replayed and forgotten."""

import asyncio
from collections.abc import Callable, Iterable
from datetime import timedelta

from sitewarden.broker import Broker, Origin, Poison
from sitewarden.catalog import Catalog
from sitewarden.clock import utc_now
from sitewarden.crawldb import CrawlDb
from sitewarden.deliveries import DeliveryStatus
from sitewarden.messages import DeliveryDue
from sitewarden_notifier.routing import LONGEST_WAIT_FOR_A_RUN

KEPT_FOR = timedelta(days=30)
# The last events of a run that has ended may still be on their way.
STRAGGLERS = timedelta(seconds=2)
AT_A_TIME = 200


class Upkeep:
    def __init__(self, catalog: Catalog, db: CrawlDb, broker: Broker, wake: Callable[[Iterable[int]], None]) -> None:
        self._deliveries = catalog.deliveries
        self._holding = catalog.holding
        self._db = db
        self._broker = broker
        self._wake = wake

    async def release_held(self) -> None:
        while groups := await self._holding.due(utc_now(), AT_A_TIME):
            for channel_id, run_id in groups:
                await self._holding.release(channel_id, run_id, utc_now())
                self._wake([channel_id])

    async def notice_ended_runs(self) -> None:
        now = utc_now()
        if awaited := await self._holding.awaited_runs(now - STRAGGLERS, now + LONGEST_WAIT_FOR_A_RUN):
            running = {run.crawl_run_id for run in await self._db.runs.get_many(awaited) if not run.closed}
            if ended := set(awaited) - running:
                await self._holding.stop_awaiting(ended, now)

    async def send_dead_letters(self) -> None:
        if owing := await self._deliveries.owing_dead_letters(AT_A_TIME):
            now = utc_now()
            await asyncio.gather(*(self._broker.publish(DeliveryDue(delivery_id=each)) for each in owing))
            await self._deliveries.mark_dead_lettered(owing, now)

    async def on_letter(self, letter: DeliveryDue, origin: Origin) -> None:
        delivery = await self._deliveries.get(letter.delivery_id)
        if delivery is None or delivery.status is not DeliveryStatus.FAILED:
            return
        if not origin.replayed:
            raise Poison(
                f"delivery to channel {delivery.channel_id} failed at attempt {delivery.attempts}: {delivery.error}"
            )
        await self._deliveries.retry(delivery, utc_now())
        self._wake([delivery.channel_id])

    async def forget_old(self) -> None:
        while await self._deliveries.prune(utc_now() - KEPT_FOR, AT_A_TIME) == AT_A_TIME:
            continue
