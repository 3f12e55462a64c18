"""How does recurring work wait, survive a failure, and stop?"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

from sitewarden.runtime.logs import describe

log = structlog.get_logger()


async def pause(seconds: float, wake: asyncio.Event) -> None:
    """Sleep, but no longer than until `wake` is set."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await wake.wait()


async def repeat(name: str, work: Callable[[], Awaitable[object]], seconds: float, stop: asyncio.Event) -> None:
    while not stop.is_set():
        try:
            await work()
        except Exception as error:
            log.warning("recurring work failed, and will be tried again", work=name, error=describe(error))
        await pause(seconds, stop)
