"""The tables of accounts."""

import sqlalchemy as sa
from alembic import op

from sitewarden.catalog.columns import Moment, belongs_to, serial, table

revision = "0002"
down_revision = "0001"

metadata = sa.MetaData()
table("customers", metadata, serial())
table(
    "tokens",
    metadata,
    serial(),
    belongs_to("customer"),
    sa.Column("digest", sa.String(64), nullable=False, unique=True),
    sa.Column("created_at", Moment, nullable=False),
)


def upgrade() -> None:
    metadata.create_all(op.get_bind())
