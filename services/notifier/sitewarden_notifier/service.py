"""An event becomes one stored delivery for each channel that wants it, and each delivery has its own message."""

import asyncio
import random
from collections import Counter
from datetime import timedelta
from functools import partial

import aiohttp
import prometheus_client
import structlog
from structlog.contextvars import bound_contextvars

from sitewarden.broker import Broker, Origin, Poison
from sitewarden.catalog import Catalog
from sitewarden.clock import utc_now
from sitewarden.deliveries import Delivery, DeliveryStatus
from sitewarden.ids import derived_id
from sitewarden.messages import ChangeDetected, DeliveryDue
from sitewarden.runtime.guard import Guard
from sitewarden.runtime.http import guarded_session
from sitewarden_notifier.outcome import after_attempt
from sitewarden_notifier.webhook import TIMEOUT_SECONDS, send_webhook

EVENTS_AT_ONCE = 8
DELIVERIES_AT_ONCE = 64
# So that a channel which hangs cannot take up all of the above.
AT_ONCE_TO_A_CHANNEL = 8
CLAIM_TIME = timedelta(seconds=TIMEOUT_SECONDS + 5)

ATTEMPTS = prometheus_client.Counter("sitewarden_deliveries", "Attempts at a delivery, by its status after", ["status"])

log = structlog.get_logger()


class Notifier:
    def __init__(self, catalog: Catalog, broker: Broker, guard: Guard) -> None:
        self._catalog = catalog
        self._broker = broker
        self._guard = guard
        self._under_way: Counter[int] = Counter()

    async def run(self, stop: asyncio.Event) -> None:
        consume = self._broker.consume
        async with guarded_session(self._guard) as session, asyncio.TaskGroup() as group:
            group.create_task(consume(ChangeDetected, self._on_event, prefetch=EVENTS_AT_ONCE, stop=stop))
            on_due = partial(self._on_due, session)
            group.create_task(consume(DeliveryDue, on_due, prefetch=DELIVERIES_AT_ONCE, stop=stop))

    async def _on_event(self, event: ChangeDetected, origin: Origin) -> None:
        website = await self._catalog.websites.get(event.website_id)
        if website is None or website.customer_id != event.customer_id:
            return
        for wanted in website.notify:
            if changes := tuple(change for change in event.changes if change.severity.at_least(wanted.min_severity)):
                now = utc_now()
                delivery = Delivery(
                    delivery_id=derived_id("delivery", event.event_id, wanted.channel_id),
                    customer_id=website.customer_id,
                    website_id=website.id,
                    channel_id=wanted.channel_id,
                    event_id=event.event_id,
                    crawl_run_id=event.crawl_run_id,
                    created_at=now,
                    next_attempt_at=now,
                )
                payload = event.model_copy(update={"changes": changes}).model_dump_json().encode()
                await self._catalog.deliveries.add(delivery, payload)
                await self._broker.publish(DeliveryDue(delivery_id=delivery.delivery_id))

    async def _on_due(self, session: aiohttp.ClientSession, due: DeliveryDue, origin: Origin) -> None:
        delivery = await self._catalog.deliveries.get(due.delivery_id)
        if delivery and delivery.next_attempt_at and delivery.next_attempt_at <= utc_now():
            if self._under_way[delivery.channel_id] >= AT_ONCE_TO_A_CHANNEL:
                await self._broker.publish(due, delay=1)
                return
            self._under_way += Counter([delivery.channel_id])
            try:
                with bound_contextvars(crawl_run_id=delivery.crawl_run_id, delivery_id=delivery.delivery_id):
                    delivery = await self._attempt(session, delivery)
            finally:
                self._under_way -= Counter([delivery.channel_id])
        if delivery and delivery.next_attempt_at:
            await self._broker.publish(due, delay=max(0.1, (delivery.next_attempt_at - utc_now()).total_seconds()))

    async def _attempt(self, session: aiohttp.ClientSession, delivery: Delivery) -> Delivery:
        """Returns the delivery as it stands afterwards, or as it was if another notifier has it."""
        channel = await self._catalog.channels.get(delivery.channel_id)
        payload = await self._catalog.deliveries.claim(delivery, utc_now() + CLAIM_TIME)
        if channel is None or payload is None:
            return delivery
        failure = await send_webhook(session, channel, delivery.delivery_id, payload)
        delivery = after_attempt(delivery, failure, utc_now(), random.random())
        await self._catalog.deliveries.record(delivery)
        ATTEMPTS.labels(delivery.status).inc()
        log.info("delivery attempted", channel_id=channel.id, status=delivery.status.value, error=delivery.error)
        if delivery.status is DeliveryStatus.FAILED:
            raise Poison(f"delivery to channel {channel.id} failed at attempt {delivery.attempts}: {delivery.error}")
        return delivery
