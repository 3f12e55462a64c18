"""Which channels are there? Their addresses and secrets are stored encrypted."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from sitewarden.catalog.accounts.quotas import make_room
from sitewarden.catalog.schema import channels, deliveries, outages
from sitewarden.channels import Channel, ChannelInput, new_secret
from sitewarden.clock import utc_now
from sitewarden.deliveries import DeliveryStatus
from sitewarden.vault import Vault, WrongKey


def _target(channel: ChannelInput) -> dict[str, str]:
    made = {"secret": new_secret()} if channel.kind == "webhook" else {}
    return made | channel.model_dump(exclude={"kind", "name"}, exclude_none=True)


async def _start_afresh(connection: AsyncConnection, channel_id: int) -> None:
    """The failures of the old address, and the wait that it asked for, say nothing about the new one."""
    waiting = deliveries.update().where(
        deliveries.c.channel_id == channel_id,
        deliveries.c.status == DeliveryStatus.PENDING,
        deliveries.c.claim.is_(None),
    )
    await connection.execute(waiting.values(due_at=utc_now()))
    await connection.execute(outages.delete().where(outages.c.channel_id == channel_id))


class Channels:
    def __init__(self, engine: AsyncEngine, vault: Vault) -> None:
        self._engine = engine
        self._vault = vault

    async def add(self, customer_id: int, channel: ChannelInput) -> Channel:
        async with self._engine.begin() as connection:
            return await self.add_in(connection, customer_id, channel)

    async def add_in(self, connection: AsyncConnection, customer_id: int, channel: ChannelInput) -> Channel:
        row = {"customer_id": customer_id, "kind": channel.kind, "name": channel.name, "created_at": utc_now()}
        target = _target(channel)
        await make_room(connection, customer_id, "channels")
        added = await connection.execute(channels.insert().values(sealed_target=self._vault.seal(target), **row))
        return Channel.model_validate({**row, **target, "id": added.lastrowid})

    async def edit(self, channel_id: int, channel: ChannelInput) -> Channel | None:
        if old := await self.get(channel_id):
            async with self._engine.begin() as connection:
                await self.edit_in(connection, old, channel)
        return await self.get(channel_id)

    async def edit_in(self, connection: AsyncConnection, old: Channel, channel: ChannelInput) -> None:
        values = {"name": channel.name, "sealed_target": self._vault.seal(_target(channel))}
        await connection.execute(channels.update().where(channels.c.id == old.id).values(values))
        if (old.url, old.to) != (channel.url or "", channel.to or ""):
            await _start_afresh(connection, old.id)

    async def get(self, channel_id: int) -> Channel | None:
        return next(iter(await self._read(channels.select().where(channels.c.id == channel_id))), None)

    async def page(self, customer_id: int, after: int, limit: int) -> list[Channel]:
        query = channels.select().where(channels.c.customer_id == customer_id, channels.c.id > after)
        return await self._read(query.order_by(channels.c.id).limit(limit))

    async def delete(self, customer_id: int, channel_id: int) -> bool:
        own = channels.delete().where(channels.c.id == channel_id, channels.c.customer_id == customer_id)
        async with self._engine.begin() as connection:
            return bool((await connection.execute(own)).rowcount)

    async def _read(self, query: sa.Select[Any]) -> list[Channel]:
        async with self._engine.connect() as connection:
            rows = await connection.execute(query)
        return [Channel.model_validate({**row._mapping, **self._unseal(row.sealed_target)}) for row in rows]

    def _unseal(self, sealed: str) -> dict[str, object]:
        try:
            return self._vault.unseal(sealed)
        except WrongKey:
            return {"locked": True}
