"""Which feeds exist, and which one does this secret open?"""

import secrets
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncEngine

from sitewarden.catalog.accounts.quotas import make_room
from sitewarden.catalog.accounts.tokens import token_digest
from sitewarden.catalog.schema import feeds
from sitewarden.clock import utc_now
from sitewarden.severity import Severity
from sitewarden.wire import Model


class Feed(Model):
    id: int
    customer_id: int
    website_id: int | None
    """None for all of the customer's websites."""
    min_severity: Severity
    created_at: datetime


class Feeds:
    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine

    async def add(self, customer_id: int, website_id: int | None, min_severity: Severity) -> tuple[Feed, str]:
        """Returns the feed and its secret, which is not stored."""
        secret = secrets.token_hex(24)
        row = {"customer_id": customer_id, "website_id": website_id, "min_severity": min_severity.value}
        insert = feeds.insert().values(digest=token_digest(secret), created_at=utc_now(), **row)
        async with self._engine.begin() as connection:
            await make_room(connection, customer_id, "feeds")
            number = (await connection.execute(insert)).lastrowid
            added = (await connection.execute(feeds.select().where(feeds.c.id == number))).one()
        return Feed.model_validate(added._mapping), secret

    async def opened_by(self, secret: str) -> Feed | None:
        return next(iter(await self._read(1, feeds.c.digest == token_digest(secret))), None)

    async def page(self, customer_id: int, after: int, limit: int) -> list[Feed]:
        return await self._read(limit, feeds.c.customer_id == customer_id, feeds.c.id > after)

    async def delete(self, customer_id: int, feed_id: int) -> bool:
        async with self._engine.begin() as connection:
            own = feeds.delete().where(feeds.c.id == feed_id, feeds.c.customer_id == customer_id)
            return bool((await connection.execute(own)).rowcount)

    async def _read(self, limit: int, *conditions: sa.ColumnElement[bool]) -> list[Feed]:
        async with self._engine.connect() as connection:
            rows = await connection.execute(feeds.select().where(*conditions).order_by(feeds.c.id).limit(limit))
        return [Feed.model_validate(row._mapping) for row in rows]
