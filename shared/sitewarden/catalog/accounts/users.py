"""Who may sign in?"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import IntegrityError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from sitewarden.catalog.accounts.lockout import Conflict, KeyInHand, refuse_lockout
from sitewarden.catalog.accounts.names import MAX_NAME, fold
from sitewarden.catalog.accounts.quotas import hold, make_room
from sitewarden.catalog.accounts.roles import Role
from sitewarden.catalog.accounts.schema import sessions, users
from sitewarden.clock import utc_now
from sitewarden.wire import Model


class User(Model):
    id: int
    name: str
    role: Role
    has_password: bool
    created_at: datetime
    signed_in_at: datetime | None


@dataclass(frozen=True, slots=True)
class Login:
    user: User
    customer_id: int
    password_hash: str | None = field(repr=False)


def _login(row: sa.Row[Any]) -> Login:
    user = User.model_validate({**row._mapping, "has_password": row.password_hash is not None})
    return Login(user, row.customer_id, row.password_hash)


async def _find(connection: AsyncConnection, **wanted: object) -> Login | None:
    row = (await connection.execute(users.select().filter_by(**wanted))).first()
    return _login(row) if row else None


class Users:
    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine

    async def add(self, customer_id: int, name: str, role: Role, password_hash: str | None) -> Login:
        row = {"name": name, "role": role.value, "password_hash": password_hash, "created_at": utc_now()}
        async with self._engine.begin() as connection:
            await make_room(connection, customer_id, "users")
            try:
                added = await connection.execute(users.insert().values(customer_id=customer_id, **row))
            except IntegrityError:
                raise Conflict("that name is taken; choose another, such as an e-mail address") from None
            return _login((await connection.execute(users.select().filter_by(id=added.lastrowid))).one())

    async def get(self, customer_id: int, user_id: int) -> Login | None:
        async with self._engine.connect() as connection:
            return await _find(connection, customer_id=customer_id, id=user_id)

    async def named(self, name: str) -> Login | None:
        """Of any customer, and as it was typed."""
        if len(name := fold(name)) > MAX_NAME or not name.isprintable():
            return None
        async with self._engine.connect() as connection:
            return await _find(connection, name=name)

    async def any_password(self) -> bool:
        async with self._engine.connect() as connection:
            return bool(await connection.scalar(sa.select(sa.exists().where(users.c.password_hash.is_not(None)))))

    async def page(self, customer_id: int, after: int, limit: int) -> list[User]:
        query = users.select().where(users.c.customer_id == customer_id, users.c.id > after)
        async with self._engine.connect() as connection:
            return [_login(row).user for row in await connection.execute(query.order_by(users.c.id).limit(limit))]

    async def set_role(self, customer_id: int, user_id: int, role: Role, key: KeyInHand) -> None:
        await self._change(customer_id, user_id, users.update().values(role=role.value), role, key)

    async def delete(self, customer_id: int, user_id: int, key: KeyInHand) -> None:
        """With the user's tokens and sessions."""
        await self._change(customer_id, user_id, users.delete(), None, key)

    async def set_password(self, user_id: int, password_hash: str | None, keep_session: int | None = None) -> None:
        """Ends the user's other sessions."""
        async with self._engine.begin() as connection:
            await connection.execute(users.update().where(users.c.id == user_id).values(password_hash=password_hash))
            others = sessions.delete().where(sessions.c.user_id == user_id, sessions.c.id != keep_session)
            await connection.execute(others)

    async def _change(
        self, customer_id: int, user_id: int, change: sa.Update | sa.Delete, role: Role | None, key: KeyInHand
    ) -> None:
        async with self._engine.begin() as connection:
            await hold(connection, customer_id)
            if old := await _find(connection, customer_id=customer_id, id=user_id):
                await connection.execute(change.where(users.c.id == user_id))
                if old.user.role is Role.ADMINISTRATOR and role is not Role.ADMINISTRATOR:
                    await refuse_lockout(connection, customer_id, key)
