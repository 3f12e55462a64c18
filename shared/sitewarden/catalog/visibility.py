"""Which websites may someone search? The public ones, and their customer's own."""

import asyncio
import time
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncEngine

from sitewarden.audience import Audience
from sitewarden.catalog.schema import websites

TRUSTED_SECONDS = 0.1
MAX_REMEMBERED = 1000


@dataclass(frozen=True, slots=True)
class _Reading:
    good_until: float
    task: asyncio.Task[Audience]


class Visibility:
    """An answer is trusted for a moment, so a busy API asks the catalog ten times a second and not for each search."""

    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine
        self._readings: dict[int | None, _Reading] = {}

    async def audience(self, customer_id: int | None) -> Audience:
        """None is a stranger."""
        reading, now = self._readings.get(customer_id), time.monotonic()
        if reading is None or reading.good_until < now:
            if len(self._readings) >= MAX_REMEMBERED:
                self._readings.clear()
            reading = _Reading(now + TRUSTED_SECONDS, asyncio.create_task(self._read(customer_id)))
            self._readings[customer_id] = reading
        # A caller who hangs up must not take the answer from the others.
        return reading.task.result() if reading.task.done() else await asyncio.shield(reading.task)

    async def everything(self) -> Audience:
        async with self._engine.connect() as connection:
            return Audience.of(await connection.scalars(sa.select(websites.c.id)))

    async def changed(self, *, publicly: bool) -> None:
        """Call it after the commit. For what was or is public, it returns once no other process trusts the old."""
        self._readings.clear()
        if publicly:
            await asyncio.sleep(TRUSTED_SECONDS)

    async def _read(self, customer_id: int | None) -> Audience:
        public = sa.select(websites.c.id).where(websites.c.public_search == sa.true())
        own = sa.select(websites.c.id).where(websites.c.customer_id == customer_id)
        async with self._engine.connect() as connection:
            own_ids = () if customer_id is None else (await connection.scalars(own)).all()
            return Audience.of(own_ids, await connection.scalars(public))
