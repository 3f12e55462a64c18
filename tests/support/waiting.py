"""Waiting for something that another task or process does."""

import asyncio
import inspect
import time
from contextlib import asynccontextmanager

PATIENCE = 90


async def until(condition, patience=PATIENCE):
    """Returns the first true value."""
    deadline = time.monotonic() + patience
    while True:
        value = condition()
        if value := (await value if inspect.isawaitable(value) else value):
            return value
        assert time.monotonic() < deadline, f"never came true: {inspect.getsource(condition).strip()}"
        await asyncio.sleep(0.02)


@asynccontextmanager
async def running(*services):
    """Run services for the length of the block, and then stop them as SIGTERM would."""
    stop = asyncio.Event()
    tasks = [asyncio.create_task(service(stop)) for service in services]
    try:
        yield stop
    finally:
        stop.set()
        await asyncio.wait_for(asyncio.gather(*tasks), PATIENCE)
