"""What is deleted when its time is over? Sessions, counts of attempts, and audit entries."""

from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncEngine

from sitewarden.catalog.accounts.schema import audit_entries, sessions, tallies

BATCH = 1000


async def delete_expired(engine: AsyncEngine, now: datetime, audit_days: int) -> None:
    """In batches, so that no other write waits long."""
    for key, over in (
        (sessions.c.id, sessions.c.expires_at <= now),
        (tallies.c.subject, tallies.c.ends_at <= now),
        (audit_entries.c.id, audit_entries.c.at <= now - timedelta(days=audit_days)),
    ):
        while True:
            async with engine.begin() as connection:
                if not (keys := (await connection.scalars(sa.select(key).where(over).limit(BATCH))).all()):
                    break
                await connection.execute(key.table.delete().where(key.in_(keys), over))
