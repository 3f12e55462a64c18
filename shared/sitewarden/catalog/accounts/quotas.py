"""How much may one customer use?"""

from datetime import timedelta
from typing import Annotated, Literal, TypeVar

import sqlalchemy as sa
from pydantic import AfterValidator, Field
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from sitewarden.catalog.accounts import schema
from sitewarden.catalog.accounts.tallies import Allowance, Tallies
from sitewarden.catalog.schema import metadata
from sitewarden.errors import InvalidInput
from sitewarden.schedule import check_frequency, shortest_gap
from sitewarden.websites import WebsiteSettings
from sitewarden.wire import Input

S = TypeVar("S", bound=WebsiteSettings)

Counted = Literal["websites", "channels", "feeds", "users", "tokens"]
Amount = Annotated[int, Field(ge=0, le=1_000_000_000)]


class QuotaExceeded(InvalidInput):
    pass


class Quotas(Input):
    """Null is no limit."""

    websites: Amount | None = None
    pages_per_run: int | None = Field(None, ge=1, le=100_000_000)
    """The highest `max_pages` of a website."""
    shortest_frequency: Annotated[str, Field(max_length=200), AfterValidator(check_frequency)] | None = None
    """No website is checked more often than one with this `frequency`."""
    crawls_per_hour: Amount | None = None
    """Those that are asked for, beside the schedule."""
    render: bool = True
    """Whether its websites may use the browser."""
    archive: bool = True
    """Whether they may keep stylesheets, images and scripts."""
    channels: Amount | None = None
    feeds: Amount | None = 1000
    users: Amount | None = 1000
    tokens: Amount | None = 1000
    request_rate: float | None = Field(None, ge=0.1, le=1_000_000)
    """Requests a second to one replica of the API. Null is `SITEWARDEN_API_RATE`."""

    def excess(self, website: WebsiteSettings) -> dict[str, object]:
        """Each setting that asks for too much, with the most that it may be."""
        most: dict[str, object] = {}
        if self.pages_per_run and website.max_pages > self.pages_per_run:
            most["max_pages"] = self.pages_per_run
        if self.shortest_frequency and shortest_gap(website.frequency) < shortest_gap(self.shortest_frequency):
            most["frequency"] = self.shortest_frequency
        return most | {name: False for name in ("render", "archive") if getattr(website, name) > getattr(self, name)}

    def admit(self, new: S, old: WebsiteSettings | None = None) -> S:
        """The settings to store for a new website, or for an edit of `old`.

        A default that asks for too much is lowered. A value that `old` had passes, so a website can always be paused.
        """
        lowered = {}
        for name, most in self.excess(new).items():
            value = getattr(new, name)
            if old is None and name not in new.model_fields_set:
                lowered[name] = most
            elif old is None or value != getattr(old, name) or new.enabled > old.enabled:
                allowed = "does not allow it" if most is False else f"is {most}, and {value} is beyond it"
                raise QuotaExceeded(f"{name}: your quota {allowed}; the operator can raise it")
        return new.model_copy(update=lowered) if lowered else new


def parse(limits: str | None) -> Quotas:
    return Quotas.model_validate_json(limits) if limits else Quotas()


async def quotas_of(connection: AsyncConnection, customer_id: int) -> Quotas:
    query = sa.select(schema.quotas.c.limits).where(schema.quotas.c.customer_id == customer_id)
    return parse(await connection.scalar(query))


async def make_room(connection: AsyncConnection, customer_id: int, kind: Counted, more: int = 1) -> None:
    """Call it first in the transaction that adds them."""
    if (limit := getattr(await quotas_of(connection, customer_id), kind)) is None:
        return
    await hold(connection, customer_id)
    query = sa.select(sa.func.count()).where(metadata.tables[kind].c.customer_id == customer_id)
    if (total := (await connection.execute(query)).scalar_one() + more) > limit:
        excess = f"this would make {total:,}; remove some" if more > 1 else "it is used up; remove one"
        raise QuotaExceeded(f"your quota of {kind} is {limit:,}, and {excess}, or ask the operator")


async def hold(connection: AsyncConnection, customer_id: int) -> None:
    """Whoever else counts this customer's things waits until commit.

    Not on the customer's own row, which MySQL shares among all who add something that refers to it.
    """
    own = schema.quotas.update().where(schema.quotas.c.customer_id == customer_id)
    await connection.execute(own.values(limits=schema.quotas.c.limits))


async def spend_crawls(engine: AsyncEngine, customer_id: int, crawls: int) -> None:
    async with engine.connect() as connection:
        limit = (await quotas_of(connection, customer_id)).crawls_per_hour
    if limit is None:
        return
    refusal = f"your quota of crawls on request is {limit:,} an hour"
    if crawls > limit:
        raise QuotaExceeded(f"{refusal}, and this asks for {crawls:,}")
    await Tallies(engine).spend([Allowance(("crawls", customer_id), limit, timedelta(hours=1))], refusal, crawls)
