"""Who owns websites, and whose token is this?"""

import secrets
from hashlib import sha256

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncEngine

from sitewarden.catalog.accounts.schema import tokens
from sitewarden.catalog.schema import customers
from sitewarden.clock import utc_now

DEFAULT_CUSTOMER = 1


def new_token() -> str:
    return f"sw_{secrets.token_urlsafe(32)}"


def token_digest(token: str) -> str:
    """Tokens are random and long, so a slow hash would add nothing."""
    return sha256(token.encode(errors="replace")).hexdigest()


class Customers:
    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine

    async def add(self, name: str) -> tuple[int, str]:
        """Returns the id and the first token, which is not stored."""
        token, now = new_token(), utc_now()
        async with self._engine.begin() as connection:
            number = (await connection.execute(customers.insert().values(name=name, created_at=now))).lastrowid
            await connection.execute(
                tokens.insert().values(customer_id=number, digest=token_digest(token), created_at=now)
            )
        return number, token

    async def owner_of(self, token: str) -> int | None:
        async with self._engine.connect() as connection:
            query = sa.select(tokens.c.customer_id).where(tokens.c.digest == token_digest(token))
            owner: int | None = await connection.scalar(query)
        return owner
