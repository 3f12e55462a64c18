"""How do held deliveries become one, whose content is fixed before its first attempt?"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncEngine

from sitewarden.catalog.deliveries import insert_parcels
from sitewarden.catalog.schema import channels, deliveries
from sitewarden.deliveries import Delivery, DeliveryStatus, Parcel, Silence
from sitewarden.ids import derived_id
from sitewarden.messages import MAX_EVENT_BYTES

MAX_PARTS = 5000
# A webhook gets all of it, and people only its beginning.
MAX_BYTES_FOR_PEOPLE = 8_000_000

_HELD = deliveries.c.status == DeliveryStatus.HELD
_OF_A_RUN = sa.case((deliveries.c.digest, None), else_=deliveries.c.crawl_run_id).label("run")


class Holding:
    """A channel's digest is one group, and so is each run that it waits for."""

    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine

    async def due(self, now: datetime, limit: int) -> list[tuple[int, str | None]]:
        """Each group's channel, and its run unless it is a digest."""
        query = sa.select(deliveries.c.channel_id, _OF_A_RUN).where(_HELD, deliveries.c.due_at <= now)
        async with self._engine.connect() as connection:
            return [(row.channel_id, row.run) for row in await connection.execute(query.distinct().limit(limit))]

    async def awaited_runs(self, still_since: datetime, due_before: datetime) -> list[str]:
        query = (
            sa.select(deliveries.c.crawl_run_id)
            .where(_HELD, deliveries.c.due_at <= due_before, ~deliveries.c.digest)
            .group_by(deliveries.c.crawl_run_id)
            .having(sa.func.max(deliveries.c.created_at) <= still_since)
        )
        async with self._engine.connect() as connection:
            return list(await connection.scalars(query))

    async def stop_awaiting(self, run_ids: Collection[str], now: datetime) -> None:
        awaiting = deliveries.update().where(_HELD, ~deliveries.c.digest, deliveries.c.crawl_run_id.in_(run_ids))
        async with self._engine.begin() as connection:
            await connection.execute(awaiting.values(due_at=now))

    async def release(self, channel_id: int, run_id: str | None, now: datetime) -> None:
        """Merge as much of the group as fits in one delivery. If another notifier gets any of it, nothing happens."""
        group = (
            (deliveries.c.digest, deliveries.c.due_at <= now)
            if run_id is None
            else (~deliveries.c.digest, deliveries.c.crawl_run_id == run_id)
        )
        sizes = (
            sa.select(deliveries.c.id, sa.func.length(deliveries.c.payload).label("size"), channels.c.kind)
            .join(channels, channels.c.id == deliveries.c.channel_id)
            .where(deliveries.c.channel_id == channel_id, _HELD, *group)
        )
        async with self._engine.connect() as connection:
            rows = _fitting((await connection.execute(sizes.order_by(deliveries.c.id).limit(MAX_PARTS))).all())
            chosen = deliveries.c.id.in_(rows), _HELD
            parts = (await connection.execute(deliveries.select().where(*chosen).order_by(deliveries.c.id))).all()
            if not parts:
                return
            whole = _merged(parts, now)
            spent = {"status": DeliveryStatus.MERGED, "due_at": None, "payload": b""}
            merge = deliveries.update().where(*chosen).values(merged_into=whole.delivery.delivery_id, **spent)
            if (await connection.execute(merge)).rowcount == len(parts):
                await insert_parcels(connection, [whole])
                await connection.commit()


def _fitting(rows: Sequence[sa.Row[*tuple[Any, ...]]]) -> list[int]:
    chosen: list[int] = []
    size = 0
    for row in rows:
        size += row.size
        if chosen and size > (MAX_EVENT_BYTES if row.kind == "webhook" else MAX_BYTES_FOR_PEOPLE):
            break
        chosen.append(row.id)
    return chosen


def _merged(parts: Sequence[sa.Row[*tuple[Any, ...]]], now: datetime) -> Parcel:
    def shared(column: str) -> Any:
        values = {getattr(part, column) for part in parts}
        return values.pop() if len(values) == 1 else None

    names = ("customer_id", "website_id", "channel_id", "event_id", "crawl_run_id", "digest")
    delivery = Delivery(
        delivery_id=derived_id("merged", parts[0].delivery_id),
        created_at=now,
        next_attempt_at=now,
        **{name: shared(name) for name in names},
    )
    quiet = shared("quiet_hours")
    return Parcel(delivery, b"\n".join(part.payload for part in parts), quiet and Silence.model_validate_json(quiet))
