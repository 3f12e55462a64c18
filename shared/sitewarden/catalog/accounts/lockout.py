"""Would this change leave a customer with nobody to administer it?"""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from sitewarden.catalog.accounts.roles import Role
from sitewarden.catalog.accounts.schema import tokens, users
from sitewarden.errors import InvalidInput


class Conflict(InvalidInput):
    """What was asked for is sound, but not as things stand."""


@dataclass(frozen=True, slots=True)
class KeyInHand:
    """The token that the change is asked with. No other token counts, since it may have been lost long ago."""

    token_id: int | None = None
    is_admin_token: bool = False


async def refuse_lockout(connection: AsyncConnection, customer_id: int, key: KeyInHand) -> None:
    """Call it after an administrator was taken away, in a transaction that holds the customer."""
    user = sa.exists().where(
        users.c.customer_id == customer_id,
        users.c.role == Role.ADMINISTRATOR.value,
        users.c.password_hash.is_not(None) | users.c.signed_in_at.is_not(None),
    )
    token = sa.exists().where(tokens.c.id == key.token_id, tokens.c.user_id.is_(None), tokens.c.expires_at.is_(None))
    if not (key.is_admin_token or await connection.scalar(sa.select(user | token))):
        raise Conflict(
            "this is the last administrator who can sign in; add another first, or do this with another"
            " administrator's token that does not expire"
        )
