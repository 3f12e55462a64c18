"""Who owns websites?"""

from sqlalchemy.ext.asyncio import AsyncEngine

from sitewarden.catalog.accounts.roles import Role
from sitewarden.catalog.accounts.schema import quotas
from sitewarden.catalog.accounts.tokens import issue, new_token, token_digest
from sitewarden.catalog.schema import customers
from sitewarden.clock import utc_now

__all__ = ["DEFAULT_CUSTOMER", "Customers", "new_token", "token_digest"]

DEFAULT_CUSTOMER = 1


class Customers:
    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine

    async def add(self, name: str) -> tuple[int, str]:
        """Returns the id and an administrator's token, which is not stored."""
        async with self._engine.begin() as connection:
            number = (await connection.execute(customers.insert().values(name=name, created_at=utc_now()))).lastrowid
            await connection.execute(quotas.insert().values(customer_id=number, limits="{}"))
            _, secret = await issue(connection, number, "First token", Role.ADMINISTRATOR)
        return number, secret
