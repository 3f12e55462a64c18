"""Columns that behave the same on MySQL and SQLite. Past migrations use them: add to them, and change none."""

from datetime import UTC, datetime

import sqlalchemy as sa
from sqlalchemy.dialects import mysql


class Moment(sa.TypeDecorator[datetime]):
    """UTC to the microsecond. Left alone, MySQL drops the offset without converting, and rounds to seconds."""

    impl = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), "mysql")
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# SQLite numbers rows only through INTEGER, and MySQL's TEXT stops at 64 KB.
Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
LongText = sa.Text().with_variant(mysql.MEDIUMTEXT(), "mysql")
LongBytes = sa.LargeBinary().with_variant(mysql.MEDIUMBLOB(), "mysql")


def table(name: str, metadata: sa.MetaData, *items: sa.schema.SchemaItem) -> sa.Table:
    """MySQL would compare text without case or accents, and SQLite would give a deleted row's id to the next."""
    numbered = any(isinstance(item, sa.Column) and item.autoincrement is True for item in items)
    return sa.Table(
        name, metadata, *items, mysql_charset="utf8mb4", mysql_collate="utf8mb4_bin", sqlite_autoincrement=numbered
    )


def serial() -> sa.Column[int]:
    return sa.Column("id", Number, primary_key=True, autoincrement=True)


def belongs_to(parent: str, primary_key: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey(f"{parent}s.id", ondelete="CASCADE")
    return sa.Column(f"{parent}_id", Number, key, nullable=False, primary_key=primary_key, index=True)
