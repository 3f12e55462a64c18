"""Which websites are watched, with which settings, and which are due?"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from sitewarden.access import Access
from sitewarden.catalog.customers import DEFAULT_CUSTOMER
from sitewarden.catalog.schema import channels, customers, subscriptions, websites
from sitewarden.catalog.visibility import Visibility
from sitewarden.clock import utc_now
from sitewarden.errors import InvalidInput
from sitewarden.ids import derived_id
from sitewarden.schedule import MANUAL, first_due
from sitewarden.urls import normalise
from sitewarden.vault import Vault
from sitewarden.websites import Website, WebsiteInput, WebsiteSettings

# Websites that are added together take their first runs over up to this long.
CROWD_SECONDS = 60


def _url_key(url: str) -> str:
    return derived_id(normalise(url))


def _timing(settings: WebsiteSettings) -> tuple[object, ...]:
    return settings.enabled, settings.frequency, settings.timezone


class Websites:
    def __init__(self, engine: AsyncEngine, vault: Vault, visibility: Visibility) -> None:
        self._visibility = visibility
        self._engine = engine
        self._vault = vault

    async def add(self, customer_id: int, settings: WebsiteInput) -> Website:
        async with self._engine.begin() as connection:
            return await self._add(connection, customer_id, settings)

    async def get(self, website_id: int) -> Website | None:
        async with self._engine.connect() as connection:
            return next(iter(await self._read(connection, websites.select().where(websites.c.id == website_id))), None)

    async def get_many(self, customer_id: int, website_ids: Collection[int]) -> list[Website]:
        query = websites.select().where(websites.c.customer_id == customer_id, websites.c.id.in_(website_ids))
        async with self._engine.connect() as connection:
            return await self._read(connection, query)

    async def page(self, customer_id: int, after: int, limit: int) -> list[Website]:
        query = websites.select().where(websites.c.customer_id == customer_id, websites.c.id > after)
        async with self._engine.connect() as connection:
            return await self._read(connection, query.order_by(websites.c.id).limit(limit))

    async def of_all_customers(self, after: int, limit: int) -> list[Website]:
        query = websites.select().where(websites.c.id > after).order_by(websites.c.id).limit(limit)
        async with self._engine.connect() as connection:
            return await self._read(connection, query)

    async def edit(self, website_id: int, change: Callable[[Website], WebsiteInput]) -> Website | None:
        async with self._engine.begin() as connection:
            await _lock(connection, websites, website_id)
            found = await self._read(connection, websites.select().where(websites.c.id == website_id))
            saved = await self._save(connection, found[0], change(found[0])) if found else None
        if saved and saved.public_search != found[0].public_search:
            await self._visibility.changed(publicly=True)
        return saved

    async def delete(self, website_id: int) -> None:
        async with self._engine.begin() as connection:
            was_public = await connection.scalar(sa.select(websites.c.public_search).where(websites.c.id == website_id))
            await connection.execute(websites.delete().where(websites.c.id == website_id))
        await self._visibility.changed(publicly=bool(was_public))

    async def for_request(self, settings: WebsiteInput, customer_id: int = DEFAULT_CUSTOMER) -> Website:
        """The customer's manual website at that URL, made if there is none."""
        query = websites.select().where(
            websites.c.url_key == _url_key(settings.url),
            websites.c.customer_id == customer_id,
            websites.c.check_key.is_(None),
        )
        async with self._engine.begin() as connection:
            await _lock(connection, customers, customer_id)
            found = await self._read(connection, query.order_by(websites.c.id))
            manual = next((website for website in found if website.frequency == MANUAL), None)
            return manual or await self._add(connection, customer_id, settings)

    async def for_check(self, settings: WebsiteInput) -> Website:
        """The website that remembers the check of that name, with this invocation's settings."""
        key = derived_id(settings.name)
        async with self._engine.begin() as connection:
            await _lock(connection, customers, DEFAULT_CUSTOMER)
            if found := await self._read(connection, websites.select().where(websites.c.check_key == key)):
                return await self._save(connection, found[0], settings)
            return await self._add(connection, DEFAULT_CUSTOMER, settings, check_key=key)

    async def named_check(self, name: str) -> Website | None:
        async with self._engine.connect() as connection:
            query = websites.select().where(websites.c.check_key == derived_id(name))
            return next(iter(await self._read(connection, query)), None)

    async def reported_until(self, website_id: int) -> datetime | None:
        """When the newest change was detected that `check` has printed."""
        async with self._engine.connect() as connection:
            query = sa.select(websites.c.reported_until).where(websites.c.id == website_id)
            moment: datetime | None = await connection.scalar(query)
        return moment

    async def mark_reported(self, website_id: int, until: datetime) -> None:
        async with self._engine.begin() as connection:
            await connection.execute(websites.update().where(websites.c.id == website_id).values(reported_until=until))

    async def due(self, now: datetime, limit: int) -> list[Website]:
        query = websites.select().where(websites.c.next_run_at <= now).order_by(websites.c.next_run_at).limit(limit)
        async with self._engine.connect() as connection:
            return await self._read(connection, query)

    async def oldest_due(self) -> datetime | None:
        async with self._engine.connect() as connection:
            moment: datetime | None = await connection.scalar(sa.select(sa.func.min(websites.c.next_run_at)))
        return moment

    async def reschedule(self, *moves: tuple[Website, datetime | None]) -> None:
        """Each to its next time, unless another scheduler or an edit has moved it since it was read."""
        unmoved = (websites.c.id == sa.bindparam("website"), websites.c.next_run_at == sa.bindparam("was"))
        update = websites.update().where(*unmoved).values(next_run_at=sa.bindparam("due"))
        # In one order, so that two schedulers cannot lock each other out.
        ordered = sorted(moves, key=lambda move: move[0].id)
        rows = [{"website": website.id, "was": website.next_run_at, "due": due} for website, due in ordered]
        if rows:
            async with self._engine.begin() as connection:
                await connection.execute(update, rows)

    async def _add(
        self, connection: AsyncConnection, customer_id: int, settings: WebsiteInput, check_key: str | None = None
    ) -> Website:
        fixed = {"customer_id": customer_id, "created_at": utc_now()}
        added = await connection.execute(websites.insert().values(check_key=check_key, **fixed, **self._row(settings)))
        # Saved as an edit that switches it on, since its place in the schedule depends on its id.
        off = Website.model_validate({**fixed, "id": added.lastrowid, "url": settings.url, "enabled": False})
        just_before = sa.select(sa.func.count()).where(
            websites.c.id.between(off.id - CROWD_SECONDS, off.id - 1),
            websites.c.created_at > off.created_at - timedelta(seconds=CROWD_SECONDS),
        )
        return await self._save(connection, off, settings, crowd=await connection.scalar(just_before) or 0)

    async def _save(self, connection: AsyncConnection, old: Website, new: WebsiteInput, crowd: int = 0) -> Website:
        due = old.next_run_at
        if _timing(old) != _timing(new):
            due = first_due(new.frequency, new.timezone, old.id, utc_now(), crowd) if new.enabled else None
        row = self._row(new)
        await connection.execute(websites.update().where(websites.c.id == old.id).values(next_run_at=due, **row))
        await _subscribe(connection, old, new)
        return Website.model_validate({**dict(old), **dict(new), **row, "next_run_at": due})

    def _row(self, settings: WebsiteInput) -> dict[str, object]:
        return {
            "public_search": settings.public_search,
            "url_key": _url_key(settings.url),
            "settings": settings.model_dump_json(exclude={*Access.model_fields, "notify"}),
            "sealed_access": settings.access.seal(self._vault),
        }

    async def _read(self, connection: AsyncConnection, query: sa.Select[Any]) -> list[Website]:
        rows = (await connection.execute(query)).all()
        if not rows:
            return []
        notify = defaultdict(list)
        listed = subscriptions.select().where(subscriptions.c.website_id.in_([row.id for row in rows]))
        for row in await connection.execute(listed.order_by(subscriptions.c.channel_id)):
            notify[row.website_id].append({**json.loads(row.preferences), "channel_id": row.channel_id})
        return [
            Website.model_validate({**row._mapping, **json.loads(row.settings), "notify": notify[row.id]})
            for row in rows
        ]


async def _lock(connection: AsyncConnection, table: sa.Table, row_id: int) -> None:
    """A write that changes nothing holds the row until commit on both databases; SQLite has no FOR UPDATE."""
    await connection.execute(table.update().where(table.c.id == row_id).values(created_at=table.c.created_at))


async def _subscribe(connection: AsyncConnection, website: Website, settings: WebsiteInput) -> None:
    await connection.execute(subscriptions.delete().where(subscriptions.c.website_id == website.id))
    for wanted in settings.notify:
        own = sa.select(channels.c.id).where(
            channels.c.id == wanted.channel_id, channels.c.customer_id == website.customer_id
        )
        if await connection.scalar(own) is None:
            raise InvalidInput(f"notify: there is no channel {wanted.channel_id}")
        preferences = wanted.model_dump_json(exclude={"channel_id"})
        await connection.execute(
            subscriptions.insert().values(website_id=website.id, channel_id=wanted.channel_id, preferences=preferences)
        )
