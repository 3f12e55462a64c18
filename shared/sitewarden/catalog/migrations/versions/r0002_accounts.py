"""The tables of accounts."""

import sqlalchemy as sa
from alembic import op

from sitewarden.catalog.columns import LongText, Moment, Number, belongs_to, serial, table

revision = "0002"
down_revision = "0001"

metadata = sa.MetaData()
table("customers", metadata, serial())
table(
    "users",
    metadata,
    serial(),
    belongs_to("customer"),
    sa.Column("name", sa.String(200), nullable=False, unique=True),
    sa.Column("role", sa.String(20), nullable=False),
    sa.Column("password_hash", sa.String(200)),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("signed_in_at", Moment),
)
table(
    "tokens",
    metadata,
    serial(),
    belongs_to("customer"),
    sa.Column("user_id", Number, sa.ForeignKey("users.id", ondelete="CASCADE"), index=True),
    sa.Column("name", sa.String(200), nullable=False),
    sa.Column("role", sa.String(20), nullable=False),
    sa.Column("digest", sa.String(64), nullable=False, unique=True),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("expires_at", Moment),
    sa.Column("used_at", Moment),
)
table(
    "sessions",
    metadata,
    serial(),
    belongs_to("customer"),
    sa.Column("user_id", Number, sa.ForeignKey("users.id", ondelete="CASCADE"), index=True),
    sa.Column("token_id", Number, sa.ForeignKey("tokens.id", ondelete="CASCADE"), index=True),
    sa.Column("digest", sa.String(64), nullable=False, unique=True),
    sa.Column("address", sa.String(50), nullable=False),
    sa.Column("browser", sa.String(200), nullable=False),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("expires_at", Moment, nullable=False, index=True),
)
table(
    "tallies",
    metadata,
    sa.Column("subject", sa.String(32), primary_key=True),
    sa.Column("spent", sa.Integer, nullable=False),
    sa.Column("ends_at", Moment, nullable=False, index=True),
)
table(
    "quotas",
    metadata,
    belongs_to("customer", primary_key=True),
    sa.Column("limits", LongText, nullable=False),
)
table(
    "audit_entries",
    metadata,
    serial(),
    belongs_to("customer"),
    sa.Column("at", Moment, nullable=False, index=True),
    sa.Column("actor", sa.String(200), nullable=False),
    sa.Column("action", sa.String(100), nullable=False),
    sa.Column("details", LongText, nullable=False),
    sa.Index("ix_audit_entries_actor", "customer_id", "actor"),
    sa.Index("ix_audit_entries_action", "customer_id", "action"),
)


def upgrade() -> None:
    # MySQL commits each definition by itself, so this must be able to go on from wherever it was interrupted.
    connection = op.get_bind()
    metadata.create_all(connection, checkfirst=True)
    for created in metadata.sorted_tables:
        for index in created.indexes:
            index.create(connection, checkfirst=True)
    quotas = metadata.tables["quotas"]
    if connection.scalar(sa.select(quotas.c.customer_id)) is None:
        connection.execute(quotas.insert().values(customer_id=1, limits="{}"))
