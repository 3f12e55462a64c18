"""The tables of who may do what."""

import sqlalchemy as sa

from sitewarden.catalog.columns import LongText, Moment, Number, belongs_to, serial, table
from sitewarden.catalog.schema import metadata

users = table(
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

tokens = table(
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

sessions = table(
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

tallies = table(
    "tallies",
    metadata,
    sa.Column("subject", sa.String(32), primary_key=True),
    sa.Column("spent", sa.Integer, nullable=False),
    sa.Column("ends_at", Moment, nullable=False, index=True),
)

quotas = table(
    "quotas",
    metadata,
    belongs_to("customer", primary_key=True),
    sa.Column("limits", LongText, nullable=False),
)

audit_entries = table(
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
