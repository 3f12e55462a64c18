"""The tables as they are now. `migrations/` leads an older database to them."""

import sqlalchemy as sa

from sitewarden.catalog.columns import LongBytes, LongText, Moment, Number, belongs_to, serial, table

REVISION = "0001"

metadata = sa.MetaData()

customers = table(
    "customers",
    metadata,
    serial(),
    sa.Column("name", sa.String(200), nullable=False),
    sa.Column("created_at", Moment, nullable=False),
)

tokens = table(
    "tokens",
    metadata,
    serial(),
    belongs_to("customer"),
    sa.Column("digest", sa.String(64), nullable=False, unique=True),
    sa.Column("created_at", Moment, nullable=False),
)

websites = table(
    "websites",
    metadata,
    serial(),
    belongs_to("customer"),
    # A key stops at 3072 bytes, so URLs and names are looked up by their hashes.
    sa.Column("url_key", sa.String(32), nullable=False, index=True),
    sa.Column("check_key", sa.String(32), unique=True),
    sa.Column("settings", LongText, nullable=False),
    sa.Column("sealed_access", LongText, nullable=False),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("next_run_at", Moment, index=True),
    sa.Column("reported_until", Moment),
)

channels = table(
    "channels",
    metadata,
    serial(),
    belongs_to("customer"),
    sa.Column("kind", sa.String(20), nullable=False),
    sa.Column("name", sa.String(200), nullable=False),
    sa.Column("sealed_target", LongText, nullable=False),
    sa.Column("created_at", Moment, nullable=False),
)

subscriptions = table(
    "subscriptions",
    metadata,
    belongs_to("website", primary_key=True),
    belongs_to("channel", primary_key=True),
    sa.Column("preferences", LongText, nullable=False),
)

deliveries = table(
    "deliveries",
    metadata,
    serial(),
    sa.Column("delivery_id", sa.String(32), nullable=False, unique=True),
    belongs_to("customer"),
    belongs_to("website"),
    belongs_to("channel"),
    sa.Column("event_id", sa.String(100), nullable=False),
    sa.Column("crawl_run_id", sa.String(100), nullable=False),
    sa.Column("payload", LongBytes, nullable=False),
    sa.Column("status", sa.String(20), nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("error", LongText),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("next_attempt_at", Moment),
    sa.Column("delivered_at", Moment),
)

feeds = table(
    "feeds",
    metadata,
    serial(),
    belongs_to("customer"),
    sa.Column("website_id", Number, sa.ForeignKey("websites.id", ondelete="CASCADE"), index=True),
    sa.Column("digest", sa.String(64), nullable=False, unique=True),
    sa.Column("min_severity", sa.String(20), nullable=False),
    sa.Column("created_at", Moment, nullable=False),
)

opinions = table(
    "opinions",
    metadata,
    sa.Column("question", sa.String(64), primary_key=True),
    sa.Column("answer", LongText, nullable=False),
    sa.Column("created_at", Moment, nullable=False, index=True),
)

model_calls = table(
    "model_calls",
    metadata,
    sa.Column("day", sa.String(10), primary_key=True),
    sa.Column("calls", sa.Integer, nullable=False),
)
