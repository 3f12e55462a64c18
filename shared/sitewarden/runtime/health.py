"""Is this process alive, can it work, and what has it done?"""

import asyncio
from collections.abc import Mapping
from typing import Protocol

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from sitewarden.runtime.logs import describe

PROBE_SECONDS = 3


class Store(Protocol):
    """What the broker, the catalog and the crawl database have in common."""

    async def migrate(self) -> None: ...

    async def ping(self) -> None:
        """Raise unless it answers, and has this release's format."""

    async def close(self) -> None: ...


class Health:
    def __init__(self, stores: Mapping[str, Store], stop: asyncio.Event) -> None:
        self._stores = stores
        self._stop = stop

    async def faults(self) -> dict[str, Exception]:
        """Each store that cannot be used, with the reason."""
        results = await asyncio.gather(
            *(asyncio.wait_for(store.ping(), PROBE_SECONDS) for store in self._stores.values()), return_exceptions=True
        )
        return {name: got for name, got in zip(self._stores, results, strict=True) if isinstance(got, Exception)}

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/healthz", self._alive), web.get("/readyz", self._ready), web.get("/metrics", self._metrics)]

    async def _alive(self, request: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def _ready(self, request: web.Request) -> web.Response:
        if self._stop.is_set():
            return web.json_response({"status": "stopping"}, status=503)
        faults = await self.faults()
        checks = {name: describe(faults[name]) if name in faults else "ok" for name in self._stores}
        return web.json_response(
            {"status": "unavailable" if faults else "ok", "checks": checks}, status=503 if faults else 200
        )

    async def _metrics(self, request: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})
