"""Who did what, and when?"""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from sqlalchemy.ext.asyncio import AsyncEngine

from sitewarden.catalog.accounts.schema import audit_entries
from sitewarden.clock import utc_now
from sitewarden.wire import Model

Via = Literal["api", "dashboard", "command"]


class Deed(Model):
    actor: str
    """The name that the user or the token had then."""
    action: str
    via: Via
    user_id: int | None = None
    token_id: int | None = None
    address: str = ""
    request: str = ""
    """Its method and path, and never its query or body."""
    status: int | None = None
    ids: tuple[str, ...] = ()
    """Of what it made or changed, where the path does not say."""
    note: str = ""


class AuditEntry(Deed):
    id: int
    at: datetime


class Audit:
    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine

    async def record(self, deed: Deed, customer_ids: Iterable[int]) -> None:
        details = deed.model_dump_json(exclude={"actor", "action"}, exclude_defaults=True)
        row = {"at": utc_now(), "actor": deed.actor, "action": deed.action, "details": details}
        async with self._engine.begin() as connection:
            await connection.execute(audit_entries.insert(), [{"customer_id": one, **row} for one in customer_ids])

    async def page(
        self, customer_id: int, before: int | None, limit: int, actor: str | None = None, action: str | None = None
    ) -> list[AuditEntry]:
        wanted = {"customer_id": customer_id, "actor": actor, "action": action}
        query = audit_entries.select().filter_by(**{name: value for name, value in wanted.items() if value is not None})
        if before is not None:
            query = query.where(audit_entries.c.id < before)
        async with self._engine.connect() as connection:
            rows = await connection.execute(query.order_by(audit_entries.c.id.desc()).limit(limit))
        return [AuditEntry.model_validate({**row._mapping, **json.loads(row.details)}) for row in rows]
