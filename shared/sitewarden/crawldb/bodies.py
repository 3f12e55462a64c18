"""Where is a body kept? In the crawl database, or if it is large in a bucket, with only its object's name there.

Each upload has a name of its own, so deleting one can never hit another. A leftover is noted before an object is made
and before its row lets go of it, so a crash leaves no object that nothing knows of.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from typing import TypeVar

import structlog

from sitewarden.clock import utc_now
from sitewarden.crawldb.port import Snapshots
from sitewarden.crawldb.port.archive import Leftovers
from sitewarden.crawldb.port.snapshots import Bucket, BucketUnavailable
from sitewarden.crawldb.records import NEWEST, Body, microseconds
from sitewarden.crawldb.records.archive import Leftover, Subject
from sitewarden.ids import random_id

T = TypeVar("T")

LONGEST_WRITE = timedelta(minutes=10)
"""By then whoever stored a body has stored what refers to it, or has died. It also covers clocks that differ."""
OBJECTS_AT_ONCE = 8

_LEFTOVERS_AT_ONCE = 500

log = structlog.get_logger()


class BodyKeeping(Snapshots, ABC):
    def __init__(self, leftovers: Leftovers, bucket: Bucket | None) -> None:
        self._leftovers = leftovers
        self._bucket = bucket

    @abstractmethod
    async def _put_rows(self, bodies: Sequence[Body], now: int) -> None:
        """In place of any with the same id."""

    @abstractmethod
    async def _rows(self, body_ids: Collection[str]) -> list[Body]: ...

    @abstractmethod
    async def _rows_with_objects(self, body_ids: Collection[str]) -> list[Body]: ...

    @abstractmethod
    async def _some_rows_with_objects(self, website_id: int, limit: int) -> list[Body]: ...

    @abstractmethod
    async def _drop_rows(self, body_ids: Collection[str], stored_before: int) -> None: ...

    async def add_bodies(self, bodies: Sequence[Body]) -> None:
        by_id = {body.id: body for body in bodies}
        if self._bucket and (large := [b for b in by_id.values() if len(b.compressed) >= self._bucket.min_bytes]):
            by_id |= {row.id: row for row in await self._upload(self._bucket, large)}
        await self._put_rows([*by_id.values()], microseconds(utc_now()))

    async def _upload(self, bucket: Bucket, bodies: Sequence[Body]) -> list[Body]:
        """Returns their rows, or none if the bucket is down: the database can hold them too."""
        rows = [replace(body, compressed=b"", object=f"{body.id}/{random_id()}") for body in bodies]
        await self._note([*rows, *await self._rows_with_objects([row.id for row in rows])])
        try:
            await _in_groups(bucket.put(row.object, body.compressed) for row, body in zip(rows, bodies, strict=True))
        except BucketUnavailable as error:
            log.error("large bodies stay in the crawl database", error=str(error))
            return []
        return rows

    async def bodies(self, body_ids: Collection[str]) -> dict[str, bytes]:
        rows = await self._rows(body_ids)
        found = {row.id: row.compressed for row in rows if not row.object}
        if elsewhere := [row for row in rows if row.object]:
            bucket = self._needed_bucket()
            objects = await _in_groups(bucket.get(row.object) for row in elsewhere)
            found |= {row.id: content for row, content in zip(elsewhere, objects, strict=True) if content is not None}
        return found

    async def drop_bodies(self, body_ids: Collection[str], stored_before: datetime | None = None) -> None:
        if not body_ids:
            return
        leftovers = await self._note(await self._rows_with_objects(body_ids))
        await self._drop_rows(body_ids, microseconds(stored_before) if stored_before else NEWEST.microseconds)
        try:
            await self._settle(leftovers)
        except BucketUnavailable as error:
            log.error("objects will be deleted later", error=str(error))

    async def sweep_objects(self, website_id: int, now: int) -> None:
        while leftovers := await self._leftovers.due(website_id, Subject.OBJECT, now, _LEFTOVERS_AT_ONCE):
            await self._settle(leftovers)

    async def purge_objects(self, website_id: int) -> None:
        """By name and not by prefix, since installations may share a bucket."""
        while rows := await self._some_rows_with_objects(website_id, _LEFTOVERS_AT_ONCE):
            await self._needed_bucket().delete([row.object for row in rows])
            await self._drop_rows([row.id for row in rows], NEWEST.microseconds)
        await self.sweep_objects(website_id, NEWEST.microseconds)

    async def _note(self, rows: Sequence[Body]) -> list[Leftover]:
        due = microseconds(utc_now() + LONGEST_WRITE)
        await self._leftovers.add(
            leftovers := [Leftover(row.website_id, Subject.OBJECT, row.object, due) for row in rows]
        )
        return leftovers

    async def _settle(self, leftovers: Sequence[Leftover]) -> None:
        if not leftovers:
            return
        names = {leftover.name for leftover in leftovers}
        held = await self._rows_with_objects({name.rpartition("/")[0] for name in names})
        if loose := names - {row.object for row in held}:
            await self._needed_bucket().delete(loose)
        await self._leftovers.drop(leftovers)

    def _needed_bucket(self) -> Bucket:
        if self._bucket is None:
            raise BucketUnavailable("some bodies are in object storage, but SITEWARDEN_S3_URL is not set")
        return self._bucket


async def _in_groups(calls: Iterable[Awaitable[T]]) -> list[T]:
    """The first failure ends it, once its group is done."""
    results: list[T] = []
    remaining = iter(calls)
    while group := list(islice(remaining, OBJECTS_AT_ONCE)):
        for result in await asyncio.gather(*group, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result
            results.append(result)
    return results
