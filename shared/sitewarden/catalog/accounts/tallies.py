"""How often has something been done lately, counted over all replicas?"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import ceil

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from sitewarden.catalog.accounts.schema import tallies
from sitewarden.clock import utc_now
from sitewarden.errors import SitewardenError
from sitewarden.ids import derived_id


class TooOften(SitewardenError):
    def __init__(self, cause: str, seconds: float) -> None:
        self.seconds = max(1, ceil(seconds))
        wait = f"{ceil(seconds / 60)} minutes" if seconds > 60 else f"{self.seconds} s"
        super().__init__(f"{cause}; try again in {wait}")


@dataclass(frozen=True, slots=True)
class Allowance:
    """At most `limit` within a `window` that starts with the first."""

    subject: tuple[object, ...]
    limit: int
    window: timedelta

    @property
    def key(self) -> str:
        return derived_id(*self.subject)


class Tallies:
    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine

    async def spend(self, allowances: Sequence[Allowance], refusal: str, amount: int = 1) -> None:
        """From all of them or from none."""
        async with self._engine.begin() as connection:
            # In one order, so that two replicas cannot lock each other out.
            for allowance in sorted(allowances, key=lambda allowance: allowance.key):
                await _spend(connection, allowance, refusal, amount)

    async def refund(self, allowances: Sequence[Allowance]) -> None:
        async with self._engine.begin() as connection:
            for key in sorted(allowance.key for allowance in allowances):
                spent = tallies.update().where(tallies.c.subject == key, tallies.c.spent > 0)
                await connection.execute(spent.values(spent=tallies.c.spent - 1))


async def _spend(connection: AsyncConnection, allowance: Allowance, refusal: str, amount: int) -> None:
    now, own = utc_now(), tallies.c.subject == allowance.key
    fresh = {"spent": 0, "ends_at": now + allowance.window}
    # Either statement holds the row until commit, whether it was there or not.
    if connection.dialect.name == "mysql":
        from sqlalchemy.dialects.mysql import insert

        held: sa.Insert = insert(tallies).on_duplicate_key_update(spent=tallies.c.spent)
    else:
        held = tallies.insert().prefix_with("OR IGNORE")
    await connection.execute(held.values(subject=allowance.key, **fresh))
    await connection.execute(tallies.update().where(own, tallies.c.ends_at <= now).values(fresh))
    tally = (await connection.execute(tallies.select().where(own))).one()
    if tally.spent + amount > allowance.limit:
        raise TooOften(refusal, (tally.ends_at - now).total_seconds())
    await connection.execute(tallies.update().where(own).values(spent=tally.spent + amount))
