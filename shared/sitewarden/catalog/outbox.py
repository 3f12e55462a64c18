"""Which deliveries are to be tried now, who has them, and how did it go?

Each call serves many deliveries and channels at once, since a statement costs far more than a row.
"""

from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from sitewarden.catalog.schema import channels, deliveries, outages
from sitewarden.deliveries import Claim, DeliveryStatus, Outage, Outcome, Silence
from sitewarden.ids import random_id

CLAIM_TIME = timedelta(seconds=15)
"""A claim that is not renewed within this is taken to be a dead notifier's."""

OutageRule = Callable[[Outage | None, Outcome], Outage | None]

_PENDING = deliveries.c.status == DeliveryStatus.PENDING
_DUE = sa.and_(_PENDING, deliveries.c.due_at <= sa.bindparam("now"))
_THESE = deliveries.c.id.in_(sa.bindparam("rows", expanding=True))
_WITH_DUE = sa.select(deliveries.c.channel_id).where(_DUE).distinct().subquery()
_DUE_CHANNELS = (
    sa.select(_WITH_DUE.c.channel_id, outages.c.failed_at)
    .outerjoin(outages, outages.c.channel_id == _WITH_DUE.c.channel_id)
    .where(sa.or_(outages.c.rests_until.is_(None), outages.c.rests_until <= sa.bindparam("now")))
    .order_by(outages.c.failed_at)
)
_OUTAGES = outages.select().where(outages.c.channel_id.in_(sa.bindparam("channels", expanding=True)))
_TAKE = deliveries.update().where(_THESE, _DUE)
_TAKEN = (
    sa.select(
        *deliveries.c["id", "claim", "delivery_id", "channel_id", "crawl_run_id", "digest", "attempts"],
        *deliveries.c["retry_until", "payload", "quiet_hours"],
    )
    .where(_THESE, deliveries.c.claim == sa.bindparam("token"))
    .order_by(deliveries.c.id)
)
_RENEW = deliveries.update().where(_THESE, deliveries.c.claim.in_(sa.bindparam("tokens", expanding=True)))
# One that went through is delivered, even if its claim had lapsed.
_DELIVERED = (
    deliveries.update()
    .where(_THESE)
    .values(status=DeliveryStatus.DELIVERED, attempts=deliveries.c.attempts + 1, payload=b"")
    .values(error=None, due_at=None, claim=None)
)
_UNDELIVERED = (
    deliveries.update()
    .where(deliveries.c.id == sa.bindparam("row"), deliveries.c.claim == sa.bindparam("token"))
    .values(claim=None, error=sa.func.coalesce(sa.bindparam("reason"), deliveries.c.error))
)


@cache
def _longest_due(count: int) -> sa.CompoundSelect[Any]:
    """A limit for each channel, so that no channel's backlog is read on the way to another's."""
    heads = (
        sa.select(deliveries.c.id)
        .where(deliveries.c.channel_id == sa.bindparam(f"channel{at}"), _DUE)
        .with_hint(deliveries, "FORCE INDEX (ix_deliveries_channel_due)", "mysql")
        .order_by(deliveries.c.due_at)
        .limit(sa.bindparam(f"room{at}", type_=sa.Integer))
        for at in range(count)
    )
    return sa.union_all(*(sa.select(head.subquery()) for head in heads))


class Outbox:
    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine

    async def due_channels(self, now: datetime) -> list[tuple[int, bool]]:
        """Those with work that do not rest, each with whether it is failing. The longest untried come first."""
        async with self._engine.connect() as connection:
            rows = await connection.execute(_DUE_CHANNELS, {"now": now})
        return [(row.channel_id, row.failed_at is not None) for row in rows]

    async def renew(self, claims: Collection[Claim], now: datetime) -> None:
        held = {"rows": [claim.row for claim in claims], "tokens": list({claim.token for claim in claims})}
        async with self._engine.begin() as connection:
            await connection.execute(_RENEW, held | {"due_at": now + CLAIM_TIME})

    @asynccontextmanager
    async def turn(self, channel_ids: Collection[int]) -> AsyncIterator["Turn"]:
        """One transaction on those channels, so that recording and claiming wait for the disk once."""
        async with self._engine.begin() as connection:
            rows = await connection.execute(_OUTAGES, {"channels": [*channel_ids]})
            yield Turn(connection, {row.channel_id: Outage(*row) for row in rows})


class Turn:
    def __init__(self, connection: AsyncConnection, outages: dict[int, Outage]) -> None:
        self._connection = connection
        self.outages = outages

    async def record(self, outcomes: Sequence[Outcome], rule: OutageRule) -> None:
        """Store how attempts went, and what `rule` makes of that for their channels."""
        if delivered := [each.claim.row for each in outcomes if each.status is DeliveryStatus.DELIVERED]:
            await self._connection.execute(_DELIVERED, {"rows": delivered, "delivered_at": outcomes[-1].at})
        if others := [_undelivered(each) for each in outcomes if each.status is not DeliveryStatus.DELIVERED]:
            await self._connection.execute(_UNDELIVERED, others)
        before = dict(self.outages)
        for each in outcomes:
            if outage := rule(self.outages.pop(each.claim.channel_id, None), each):
                self.outages[outage.channel_id] = outage
        for channel_id in sorted({*before, *self.outages}):
            if (old := before.get(channel_id)) != (new := self.outages.get(channel_id)):
                await _move(self._connection, channel_id, old, new, outcomes[-1].at)

    async def claim(self, rooms: Mapping[int, int], now: datetime) -> list[Claim]:
        """Take up to that many of each channel's due deliveries."""
        asked: dict[str, object] = {"now": now}
        for at, (channel_id, room) in enumerate(rooms.items()):
            asked |= {f"channel{at}": channel_id, f"room{at}": room}
        if not rooms or not (rows := list(await self._connection.scalars(_longest_due(len(rooms)), asked))):
            return []
        token = random_id()
        await self._connection.execute(_TAKE, {"rows": rows, "now": now, "claim": token, "due_at": now + CLAIM_TIME})
        return [_claim(row, now) for row in await self._connection.execute(_TAKEN, {"rows": rows, "token": token})]


async def _move(
    connection: AsyncConnection, channel_id: int, old: Outage | None, new: Outage | None, now: datetime
) -> None:
    this = outages.c.channel_id == channel_id
    waiting = deliveries.update().where(deliveries.c.channel_id == channel_id, _PENDING, deliveries.c.claim.is_(None))
    if new is None:
        await connection.execute(outages.delete().where(this))
        if old and old.is_down:
            await connection.execute(waiting.where(deliveries.c.due_at > now).values(due_at=now))
    elif old:
        await connection.execute(outages.update().where(this).values(asdict(new)))
    elif await connection.scalar(sa.select(channels.c.id).where(channels.c.id == channel_id)):
        await connection.execute(outages.insert().values(asdict(new)))
    if new and new.is_down:
        # Only one is tried at a time, so a backlog would take far longer than a day to fail by itself.
        expired = waiting.where(deliveries.c.retry_until < now)
        await connection.execute(expired.values(status=DeliveryStatus.FAILED, error=new.error, due_at=now))


def _claim(row: sa.Row[*tuple[Any, ...]], now: datetime) -> Claim:
    fields = dict(row._mapping)
    quiet = fields.pop("quiet_hours")
    silence = Silence.model_validate_json(quiet) if quiet else None
    return Claim(fields.pop("id"), fields.pop("claim"), **fields, silence=silence, taken_at=now)


def _undelivered(outcome: Outcome) -> dict[str, object]:
    return {
        "row": outcome.claim.row,
        "token": outcome.claim.token,
        "status": outcome.status,
        "attempts": outcome.claim.attempts + outcome.attempted,
        "reason": outcome.error,
        "due_at": outcome.next_attempt_at or outcome.at,
    }
