import asyncio
from datetime import timedelta

import pytest
import sqlalchemy as sa

from sitewarden.catalog.accounts import passwords, schema
from sitewarden.catalog.accounts.audit import Deed
from sitewarden.catalog.accounts.expiry import delete_expired
from sitewarden.catalog.accounts.lockout import Conflict, KeyInHand
from sitewarden.catalog.accounts.quotas import QuotaExceeded, Quotas
from sitewarden.catalog.accounts.roles import Role
from sitewarden.catalog.accounts.sessions import MAX_SESSIONS, Holder
from sitewarden.catalog.accounts.tallies import Allowance, TooOften
from sitewarden.catalog.accounts.tokens import token_digest
from sitewarden.catalog.schema import metadata
from sitewarden.clock import utc_now
from sitewarden.websites import WebsiteInput
from tests.support.records import URL

DEED = Deed(actor="⚓ ada", action="create_user", via="api", ids=("1",))


async def outcomes(*calls):
    results = await asyncio.gather(*calls, return_exceptions=True)
    return sorted(type(result).__name__ if isinstance(result, Exception) else "done" for result in results)


async def rows_in(catalog):
    async with catalog.engine.connect() as connection:
        counted = {name: sa.select(sa.func.count()).select_from(table) for name, table in metadata.tables.items()}
        return {name: rows for name, query in counted.items() if (rows := await connection.scalar(query))}


async def test_an_interrupted_migration_of_accounts_is_finished_without_loss(catalog):
    await catalog.users.add(1, "ada", Role.VIEWER, None)
    await catalog.customers.set_quotas(1, Quotas(websites=3))
    async with catalog.engine.begin() as connection:
        await connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0001'")
        await connection.run_sync(schema.audit_entries.drop)
        await connection.run_sync(next(iter(schema.tallies.indexes)).drop)
    await catalog.migrate()
    async with catalog.engine.connect() as connection:
        assert await connection.run_sync(lambda plain: sa.inspect(plain).get_indexes("tallies"))
    customer = await catalog.customers.get(1)
    assert (customer.used.users, customer.quotas.websites, await catalog.audit.page(1, None, 1)) == (1, 3, [])


async def test_calls_at_the_same_moment_pass_no_allowance_quota_or_last_administrator(catalog):
    wide, narrow = (Allowance((limit,), limit, timedelta(hours=1)) for limit in (4, 3))
    spending = (catalog.tallies.spend([wide, narrow][::step], "enough") for step in (1, -1) * 4)
    assert await outcomes(*spending) == [TooOften.__name__] * 5 + ["done"] * 3
    await catalog.tallies.refund([narrow])
    assert await outcomes(*(catalog.tallies.spend([wide, narrow], "enough") for _ in "ab")) == ["TooOften", "done"]

    await catalog.customers.set_quotas(1, Quotas(websites=2))
    adding = (catalog.websites.add(1, WebsiteInput(url=URL)) for _ in range(6))
    assert await outcomes(*adding) == [QuotaExceeded.__name__] * 4 + ["done"] * 2

    named = (catalog.users.add(1, name, Role.ADMINISTRATOR, "hash") for name in ("ada", "ada", "adá"))
    assert await outcomes(*named) == [Conflict.__name__, "done", "done"]
    one, other = await catalog.users.page(1, 0, 9)
    leaving = (
        catalog.users.delete(1, one.id, KeyInHand()),
        catalog.users.set_role(1, other.id, Role.EDITOR, KeyInHand()),
    )
    assert await outcomes(*leaving) == [Conflict.__name__, "done"]


async def test_a_session_needs_the_password_that_was_checked_and_the_oldest_makes_way(catalog):
    holder = Holder(1, (await catalog.users.add(1, "ada", Role.VIEWER, "old")).user.id)
    by_admin_token = await catalog.sessions.open(Holder(1), "::1", "")
    await catalog.users.set_password(holder.user_id, "new")
    assert await catalog.sessions.open(holder, "::1", "", "old") is None
    first, second, *_ = [await catalog.sessions.open(holder, "::1", "🚢" * 300, "new") for _ in range(MAX_SESSIONS + 1)]
    assert await catalog.sessions.live(first) is None
    assert (await catalog.sessions.live(second)).user_role is Role.VIEWER
    assert await catalog.sessions.end(holder) == MAX_SESSIONS
    assert await catalog.sessions.live(by_admin_token)


async def test_each_kind_of_record_goes_when_its_time_is_over(catalog):
    await catalog.sessions.open(Holder(1), "", "")
    await catalog.tallies.spend([Allowance(("a",), 1, timedelta(hours=1))], "enough")
    await catalog.audit.record(DEED, [1])
    assert (await catalog.audit.page(1, None, 9, actor=DEED.actor))[0].ids == ("1",)
    kinds = ["tallies", "sessions", "audit_entries"]
    for gone, days in enumerate((0, 1, 7, 30)):
        await delete_expired(catalog.engine, utc_now() + timedelta(days=days), audit_days=30)
        assert (await rows_in(catalog)).keys() & kinds == set(kinds[gone:])


async def test_a_deleted_customer_leaves_no_row(catalog):
    before = await rows_in(catalog)
    customer_id, _ = await catalog.customers.add("Billing")
    user = (await catalog.users.add(customer_id, "ada", Role.VIEWER, None)).user
    token, secret = await catalog.tokens.add(customer_id, "Mine", Role.EDITOR, user.id)
    assert (await catalog.tokens.bearer(token_digest(secret))).role is Role.VIEWER
    await catalog.sessions.open(Holder(customer_id, user.id, token.id), "", "")
    await catalog.audit.record(DEED, [customer_id])
    await catalog.websites.add(customer_id, WebsiteInput(url=URL, tags=("a",)))
    assert (await catalog.customers.page(1, 9))[0].used.tokens == 2
    await catalog.customers.shut_out(customer_id)
    with pytest.raises(QuotaExceeded):
        await catalog.websites.add(customer_id, WebsiteInput(url=URL))
    await catalog.customers.delete(customer_id)
    assert await rows_in(catalog) == before


async def test_a_password_is_salted_argon2id_whatever_the_keyboard_and_its_queue_is_bounded(monkeypatch):
    keeper = passwords.Passwords()
    hashed = await keeper.hash("caf\u00e9 au lait, please")
    assert hashed.startswith("$argon2id$v=19$m=19456,t=2,p=1$")
    assert hashed != await keeper.hash("caf\u00e9 au lait, please")
    assert await keeper.fits("cafe\u0301 au lait, please", hashed)
    assert not await keeper.fits("cafe au lait, please", hashed)
    monkeypatch.setattr(passwords, "MAX_WAITING", 2)
    assert await outcomes(*(keeper.fits("", None) for _ in range(3))) == ["TooOften", "done", "done"]
