"""What the catalog must do, on SQLite and on MySQL."""

import asyncio
from datetime import UTC, datetime, timedelta, timezone

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from sitewarden.access import Access
from sitewarden.catalog import Catalog, schema
from sitewarden.catalog.accounts.tokens import token_digest
from sitewarden.channels import ChannelInput
from sitewarden.clock import utc_now
from sitewarden.errors import InvalidInput, NotMigrated, StoreTooNew
from sitewarden.vault import Vault
from sitewarden.websites import WebsiteInput
from tests.support.records import URL, VAULT


def settings(**fields):
    return WebsiteInput(**{"url": URL} | fields)


def with_fields(**fields):
    return lambda old: settings(**old.model_dump(include=set(WebsiteInput.model_fields)) | fields)


async def a_channel(catalog, customer_id=1):
    return await catalog.channels.add(customer_id, ChannelInput(kind="webhook", url="https://hooks.example/T0KEN"))


async def execute(catalog, statement):
    async with catalog.engine.begin() as connection:
        return await connection.execute(sa.text(statement) if isinstance(statement, str) else statement)


async def test_the_migrations_lead_to_the_schema(catalog):
    async with catalog.engine.connect() as connection:
        differences = await connection.run_sync(
            lambda c: compare_metadata(MigrationContext.configure(c), schema.metadata)
        )
    assert differences == []
    assert (await execute(catalog, "SELECT version_num FROM alembic_version")).scalar() == schema.REVISION


async def test_an_interrupted_migration_is_named_and_can_be_finished(catalog):
    for statement in ("DELETE FROM alembic_version", "DROP TABLE deliveries"):
        await execute(catalog, statement)
    with pytest.raises(NotMigrated, match="sitewarden migrate"):
        await catalog.ping()
    await catalog.migrate()
    assert await catalog.deliveries.page(1, None, 1) == []


async def test_a_catalog_from_a_later_release_is_refused(catalog):
    await execute(catalog, "UPDATE alembic_version SET version_num = '9999'")
    for call in (catalog.ping, catalog.migrate):
        with pytest.raises(StoreTooNew, match="9999"):
            await call()


async def test_a_website_comes_back_whole(catalog):
    channel = await a_channel(catalog)
    given = settings(
        url=f"{URL}{'long/' * 700}",
        name="Hafen ⚓ 🚢 \x00'; --",
        rate=1.234567891,
        ignore=[f".advert-{number}-{'広' * 900}" for number in range(50)],
        headers={"Authorization": "Bearer sesame"},
        notify=[{"channel_id": channel.id, "min_severity": "high"}],
    )
    added = await catalog.websites.add(1, given)
    stored = await catalog.websites.get(added.id)
    assert stored == added
    assert stored.model_dump(include=set(WebsiteInput.model_fields)) == given.model_dump(
        exclude=set(Access.model_fields)
    )
    assert Access.unseal(VAULT, stored.sealed_access) == Access(headers={"Authorization": "Bearer sesame"})


async def test_credentials_are_stored_encrypted(catalog):
    await catalog.websites.add(1, settings(headers={"Authorization": "Bearer sesame"}))
    channel = await a_channel(catalog)
    _, token = await catalog.customers.add("Billing")
    stored = repr([(await execute(catalog, table.select())).all() for table in schema.metadata.sorted_tables])
    assert "harbour.example" in stored
    assert not [secret for secret in ("sesame", "T0KEN", channel.secret, token) if secret in stored]
    assert (await Catalog(catalog.engine, Vault("another key")).channels.get(channel.id)).locked


async def test_a_token_finds_its_customer_and_no_other_spelling_does(catalog):
    customer_id, token = await catalog.customers.add("Billing")
    assert customer_id != 1
    assert (await catalog.tokens.bearer(token_digest(token))).customer_id == customer_id
    assert await catalog.tokens.bearer(token_digest(token.swapcase())) is None


async def test_times_keep_their_microseconds_whatever_their_zone(catalog):
    moment = datetime(2027, 3, 1, 12, 0, 0, 700_001, timezone(timedelta(hours=5)))
    website = await catalog.websites.add(1, settings())
    await catalog.websites.reschedule((website, moment))
    stored = (await catalog.websites.get(website.id)).next_run_at
    assert (stored, stored.tzinfo) == (moment, UTC)


async def test_only_enabled_websites_with_a_schedule_fall_due(catalog):
    hourly = await catalog.websites.add(1, settings())
    await catalog.websites.add(1, settings(frequency="manual"))
    paused = await catalog.websites.add(1, settings(enabled=False))
    assert await catalog.websites.due(utc_now() + timedelta(days=9), 10) == [hourly]
    resumed = await catalog.websites.edit(paused.id, with_fields(enabled=True))
    assert await catalog.websites.due(utc_now(), 10) == [hourly, resumed]
    assert await catalog.websites.oldest_due() == hourly.next_run_at


async def test_an_edit_keeps_the_due_time_unless_it_changes_the_schedule(catalog):
    website = await catalog.websites.add(1, settings())
    assert (await catalog.websites.edit(website.id, with_fields(name="x"))).next_run_at == website.next_run_at
    await catalog.websites.edit(website.id, with_fields(frequency="manual"))
    await catalog.websites.reschedule((website, utc_now()))
    assert (await catalog.websites.get(website.id)).next_run_at is None


async def test_edits_at_the_same_time_all_count(catalog):
    website = await catalog.websites.add(1, settings())

    def deeper(old):
        return with_fields(max_depth=old.max_depth + 1)(old)

    await asyncio.gather(*(catalog.websites.edit(website.id, deeper) for _ in range(10)))
    assert (await catalog.websites.get(website.id)).max_depth == 10


async def test_requests_for_one_url_at_once_share_a_website_and_case_or_accents_make_another(catalog):
    urls = [f"{URL}page", f"{URL}page?utm_source=x"] * 4 + [f"{URL}Page", f"{URL}pagé"]
    found = await asyncio.gather(*(catalog.websites.for_request(settings(url=u, frequency="manual")) for u in urls))
    assert len({website.id for website in found[:8]}) == 1
    assert len({website.id for website in found}) == 3


async def test_a_request_takes_a_manual_website_but_not_a_scheduled_one_or_a_check(catalog):
    await catalog.websites.add(1, settings())
    await catalog.websites.for_check(settings(name="a check", frequency="manual"))
    manual = await catalog.websites.add(1, settings(frequency="manual", max_depth=3))
    assert await catalog.websites.for_request(settings(frequency="manual")) == manual


async def test_a_check_is_found_by_its_name_and_takes_the_new_settings(catalog):
    first = await catalog.websites.for_check(settings(name="docs"))
    second = await catalog.websites.for_check(settings(name="docs", max_depth=2))
    assert (second.id, second.max_depth) == (first.id, 2)
    assert (await catalog.websites.for_check(settings(name="Docs"))).id != first.id


async def test_another_customers_channel_is_refused_and_nothing_is_stored(catalog):
    other, _ = await catalog.customers.add("Billing")
    channel = await a_channel(catalog, other)
    with pytest.raises(InvalidInput, match=f"no channel {channel.id}"):
        await catalog.websites.add(1, settings(notify=[{"channel_id": channel.id}]))
    assert await catalog.websites.page(1, 0, 10) == []


async def test_a_deleted_channel_leaves_its_websites_and_a_deleted_id_is_not_used_again(catalog):
    channel = await a_channel(catalog)
    website = await catalog.websites.add(1, settings(notify=[{"channel_id": channel.id}]))
    assert await catalog.channels.delete(1, channel.id)
    assert (await catalog.websites.get(website.id)).notify == ()
    await catalog.websites.delete(website.id)
    assert (await catalog.websites.add(1, settings())).id > website.id


async def test_a_connection_that_mysql_killed_is_replaced(mysql_catalog, mysql_url):
    victim = (await execute(mysql_catalog, "SELECT connection_id()")).scalar()
    other = Catalog.on_mysql(mysql_url, VAULT)
    await execute(other, f"KILL {victim}")
    await other.close()
    assert await mysql_catalog.websites.get(1) is None
