"""What has been sent to which channel, and what is still owed?"""

from contextlib import suppress
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncEngine

from sitewarden.catalog.schema import deliveries
from sitewarden.deliveries import Delivery, DeliveryStatus

_WITHOUT_PAYLOAD = sa.select(*(column for column in deliveries.c if column.name != "payload"))


class Deliveries:
    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine

    async def add(self, delivery: Delivery, payload: bytes) -> None:
        """Nothing happens if it is there already, or if its website or channel has just been deleted."""
        with suppress(sa.exc.IntegrityError):
            async with self._engine.begin() as connection:
                await connection.execute(deliveries.insert().values(payload=payload, **delivery.model_dump()))

    async def get(self, delivery_id: str) -> Delivery | None:
        async with self._engine.connect() as connection:
            row = (await connection.execute(_WITHOUT_PAYLOAD.where(deliveries.c.delivery_id == delivery_id))).first()
        return Delivery.model_validate(dict(row._mapping)) if row else None

    async def page(
        self, customer_id: int, website_id: int | None, before: int | None, limit: int
    ) -> list[tuple[int, Delivery]]:
        """Newest first, each with the position to go on from."""
        query = _WITHOUT_PAYLOAD.where(deliveries.c.customer_id == customer_id)
        if website_id is not None:
            query = query.where(deliveries.c.website_id == website_id)
        if before is not None:
            query = query.where(deliveries.c.id < before)
        async with self._engine.connect() as connection:
            rows = await connection.execute(query.order_by(deliveries.c.id.desc()).limit(limit))
        return [(row.id, Delivery.model_validate(dict(row._mapping))) for row in rows]

    async def claim(self, delivery: Delivery, until: datetime) -> bytes | None:
        """Count an attempt and keep others off it until then. Returns the payload, or None if another was first."""
        this = deliveries.c.delivery_id == delivery.delivery_id
        unchanged = deliveries.update().where(
            this, deliveries.c.attempts == delivery.attempts, deliveries.c.status == DeliveryStatus.PENDING.value
        )
        async with self._engine.begin() as connection:
            claimed = await connection.execute(unchanged.values(attempts=delivery.attempts + 1, next_attempt_at=until))
            payload: bytes | None = await connection.scalar(sa.select(deliveries.c.payload).where(this))
        return payload if claimed.rowcount else None

    async def record(self, delivery: Delivery) -> None:
        """Store how an attempt went. One that went through stays so, whatever a slower attempt says later."""
        outcome = delivery.model_dump(include={"status", "error", "next_attempt_at", "delivered_at"})
        undelivered = deliveries.update().where(
            deliveries.c.delivery_id == delivery.delivery_id, deliveries.c.status != DeliveryStatus.DELIVERED.value
        )
        async with self._engine.begin() as connection:
            await connection.execute(undelivered.values(**outcome))
