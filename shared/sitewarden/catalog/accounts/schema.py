"""The tables of who may do what."""

import sqlalchemy as sa

from sitewarden.catalog.columns import Moment, belongs_to, serial, table
from sitewarden.catalog.schema import metadata

tokens = table(
    "tokens",
    metadata,
    serial(),
    belongs_to("customer"),
    sa.Column("digest", sa.String(64), nullable=False, unique=True),
    sa.Column("created_at", Moment, nullable=False),
)
