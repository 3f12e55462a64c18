"""How is the detector run for a person who is waiting? Off the event loop, and for few people at a time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakKeyDictionary

from sitewarden.runtime.workers import Workers

AT_ONCE = 2
MAX_PAGE_BYTES = 8_000_000

_PLACES: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


@asynccontextmanager
async def turn(seconds: float) -> AsyncIterator[Workers]:
    """Raises TimeoutError after that long, the wait for a place included."""
    places = _PLACES.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(AT_ONCE))
    async with asyncio.timeout(seconds), places, Workers(1) as workers:
        yield workers
