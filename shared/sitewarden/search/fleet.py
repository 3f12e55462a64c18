"""How are shards in other processes asked? One replica of each, and another if that one fails or is slow."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from http import HTTPStatus
from typing import Self
from zlib import crc32

import aiohttp
import structlog

from sitewarden.audience import Audience
from sitewarden.crawldb.port.search import Search
from sitewarden.crawldb.records.search import Replica
from sitewarden.runtime.logs import describe
from sitewarden.search.protocol import ANSWER, FIND, QUESTION, REBUILD, UNKNOWN_AUDIENCE, authorization
from sitewarden.search.shards import Answer, Ask, Unavailable

LOOK_SECONDS = 0.5
"""How long the list of indexers is trusted, and so a cached search after the index has moved."""
SILENT_SECONDS = 20
SECOND_ASK_SECONDS = 0.25
PATIENCE_SECONDS = 3
SHUNNED_SECONDS = 5

_NO_INDEXER = "no indexer is running; start `sitewarden service indexer`"

log = structlog.get_logger()


class _Refused(Exception):
    pass


_FAILURES = (aiohttp.ClientError, TimeoutError, ValueError, _Refused)


def _is_silent(replica: Replica) -> bool:
    return replica.seen_at < time.time() - SILENT_SECONDS


def _layout(replicas: Sequence[Replica]) -> list[list[Replica]]:
    """By shard. While the number of shards is being changed there are two layouts, and the more complete one serves."""
    layouts: defaultdict[int, list[Replica]] = defaultdict(list)
    for replica in sorted(replicas, key=lambda replica: replica.url):
        layouts[replica.shards].append(replica)

    def merit(shards: int) -> tuple[float, float, int]:
        alive = [replica for replica in layouts[shards] if not _is_silent(replica)]
        return len({r.shard for r in alive if r.filled}) / shards, len({r.shard for r in alive}) / shards, shards

    best = max(layouts, key=merit, default=0)
    return [[replica for replica in layouts[best] if replica.shard == shard] for shard in range(best)]


class Fleet:
    """Indexers report to the crawl database, so there is no list of them to configure."""

    def __init__(self, directory: Search, secret_key: str) -> None:
        self._directory = directory
        self._headers = {"Authorization": authorization(secret_key), "Content-Type": "application/json"}
        self._layout: list[list[Replica]] = []
        self._edition: object = None
        self._look_at = 0.0
        self._looking = asyncio.Lock()
        self._shunned: dict[str, float] = {}

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(headers=self._headers, timeout=aiohttp.ClientTimeout(PATIENCE_SECONDS))
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._session.close()

    async def edition(self) -> object:
        if time.monotonic() >= self._look_at:
            async with self._looking:
                if time.monotonic() >= self._look_at:
                    await self._look()
        return self._edition

    async def _look(self) -> None:
        try:
            async with asyncio.timeout(1 if self._layout else None):
                self._layout = _layout(await self._directory.replicas())
        except Exception as error:
            if not self._layout:
                raise
            log.warning("the list of indexers cannot be read, so the last one is used", error=describe(error))
            self._look_at = time.monotonic() + SHUNNED_SECONDS
        else:
            is_whole = self._layout and all(any(replica.filled for replica in shard) for shard in self._layout)
            self._look_at = time.monotonic() + (LOOK_SECONDS if is_whole else LOOK_SECONDS / 10)
            self._edition = [(replica.url, replica.edition) for shard in self._layout for replica in shard]
            self._shunned = {url: until for url, until in self._shunned.items() if until > time.monotonic()}

    async def ask(self, ask: Ask, audience: Audience) -> tuple[list[Answer], bool]:
        if not (layout := self._layout):
            raise Unavailable(_NO_INDEXER)
        if len(layout) > 1:
            # Any of a shard's hits may land on the page that is asked for.
            ask = ask._replace(skipped=0)
        faults: list[str] = []
        replies = await asyncio.gather(*(self._ask_shard(replicas, ask, audience, faults) for replicas in layout))
        if not (answers := [reply[0] for reply in replies if reply]):
            raise Unavailable(f"no indexer answers: {faults[0]}")
        return answers, not all(reply and reply[1].filled for reply in replies)

    async def _ask_shard(
        self, replicas: list[Replica], ask: Ask, audience: Audience, faults: list[str]
    ) -> tuple[Answer, Replica] | None:
        def preference(replica: Replica) -> tuple[bool, bool, int]:
            # A query keeps to one replica, since two may order equal hits differently, which would upset paging.
            is_doubtful = replica.url in self._shunned or _is_silent(replica)
            return not replica.filled, is_doubtful, crc32(f"{ask.query} {replica.url}".encode()) * 2654435761 % 2**32

        waiting = sorted(replicas, key=preference, reverse=True)
        asked: dict[asyncio.Task[Answer | None], Replica] = {}
        async with asyncio.TaskGroup() as group:
            while waiting or asked:
                # One that is still filling is no help against a slow one.
                if waiting and (waiting[-1].filled or not asked):
                    replica = waiting.pop()
                    asked[group.create_task(self._try(replica.url, ask, audience, faults))] = replica
                done, _ = await asyncio.wait(asked, timeout=SECOND_ASK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    replica = asked.pop(task)
                    if answer := task.result():
                        for late, slow in asked.items():
                            late.cancel()
                            self._shun(slow.url)
                        return answer, replica
        return None

    def _shun(self, url: str) -> None:
        self._shunned[url] = time.monotonic() + SHUNNED_SECONDS

    async def _try(self, url: str, ask: Ask, audience: Audience, faults: list[str]) -> Answer | None:
        try:
            body = await self._post(url + FIND, QUESTION.dump_json((ask, audience.name, None)))
            if body is None:
                body = await self._post(url + FIND, QUESTION.dump_json((ask, audience.name, audience)))
            return ANSWER.validate_json(body or b"")
        except _FAILURES as error:
            if url not in self._shunned:
                log.warning("an indexer does not answer", url=url, error=describe(error))
            self._shun(url)
            # Strangers may read this, so it names no address.
            faults.append(str(error) if isinstance(error, _Refused) else "none can be reached; the log has the cause")
            return None

    async def _post(self, url: str, body: bytes) -> bytes | None:
        async with self._session.post(url, data=body, allow_redirects=False) as reply:
            if reply.status == HTTPStatus.UNAUTHORIZED:
                raise _Refused("it has another SITEWARDEN_SECRET_KEY")
            reply_body = await reply.read()
            if reply.status == UNKNOWN_AUDIENCE:
                return None
            reply.raise_for_status()
            return reply_body

    async def rebuild(self) -> dict[str, str | None]:
        """Have each indexer begin. By its URL, why it did not."""
        faults: dict[str, str | None] = {replica.url: None for replica in await self._directory.replicas()}
        if not faults:
            raise Unavailable(_NO_INDEXER)
        for url in faults:
            try:
                await self._post(url + REBUILD, b"")
            except _FAILURES as error:
                faults[url] = describe(error)
        return faults
