"""Where does work for the CPU go? To threads, and to processes when it is large or there is enough for all cores."""

import asyncio
import os
import pickle
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Self, TypeVar, TypeVarTuple, cast

import structlog

from sitewarden.runtime import worker

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

LARGE_BYTES = 1_000_000
"""Native code keeps the interpreter's lock, and on more than this for long enough to hold up the event loop."""
MAX_CORES = 8
"""Unless more are asked for. One event loop cannot feed more."""
THREADS = 4
BUSY_SHARE = 0.4
BUSY_SECONDS = 1.0
IDLE_SECONDS = 5.0
LONGEST_SECONDS = 120.0

log = structlog.get_logger()


class WorkerLost(Exception):
    """The work took too long, or its process died. The text says which."""


def all_cores() -> int:
    return min(MAX_CORES, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


class Workers:
    """A process costs as much to start as a hundred pages do to read, so light work never starts one."""

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._threads = ThreadPoolExecutor(THREADS, thread_name_prefix="worker")
        self._places = asyncio.Semaphore(cores)
        self._idle: list[asyncio.subprocess.Process] = []
        self._ending: set[asyncio.Task[int]] = set()
        self._retirement: asyncio.TimerHandle | None = None
        self._is_busy = False
        self._counted_since = self._thread_seconds = 0.0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._retire()
        self._threads.shutdown(wait=False, cancel_futures=True)
        await asyncio.gather(*self._ending)

    async def run(self, size: int, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """`size` is that of the input. The function, its arguments and its result must be fit to pickle."""
        if size >= LARGE_BYTES or self._is_busy:
            async with self._places:
                call = worker.frame((function, arguments))
                if process := await self._free_process():
                    return cast(T, await self._in_process(process, call))

        def timed() -> T:
            start = time.thread_time()
            try:
                return function(*arguments)
            finally:
                self._thread_seconds += time.thread_time() - start

        self._weigh_load()
        return await asyncio.get_running_loop().run_in_executor(self._threads, timed)

    def _weigh_load(self) -> None:
        now = time.monotonic()
        if (passed := now - self._counted_since) >= BUSY_SECONDS:
            self._is_busy = self._cores > 1 and self._thread_seconds > BUSY_SHARE * passed
            self._counted_since, self._thread_seconds = now, 0

    async def _free_process(self) -> asyncio.subprocess.Process | None:
        """None if the system will start no more. That is no fault of the work, which a thread can do too."""
        self._idle = [process for process in self._idle if process.returncode is None]
        try:
            return self._idle.pop() if self._idle else await _start()
        except OSError as error:
            log.warning("no worker process could be started, so a thread does its work", error=str(error))
            self._is_busy = False
            return None

    async def _in_process(self, process: asyncio.subprocess.Process, call: tuple[bytes, bytes]) -> object:
        try:
            succeeded, result = await _ask(process, call)
        except BaseException:
            self._end(process)
            raise
        else:
            self._idle.append(process)
        finally:
            if self._retirement:
                self._retirement.cancel()
            self._retirement = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._retire)
        if succeeded:
            return result
        raise result

    def _retire(self) -> None:
        self._is_busy = False
        while self._idle:
            self._end(self._idle.pop())

    def _end(self, process: asyncio.subprocess.Process) -> None:
        with suppress(ProcessLookupError):
            process.kill()
        self._ending.add(ending := asyncio.create_task(process.wait()))
        ending.add_done_callback(self._ending.discard)


async def _start() -> asyncio.subprocess.Process:
    # With -P, no module in the current folder takes the place of ours.
    pipe = asyncio.subprocess.PIPE
    return await asyncio.create_subprocess_exec(sys.executable, "-P", "-m", worker.__name__, stdin=pipe, stdout=pipe)


async def _ask(process: asyncio.subprocess.Process, call: tuple[bytes, bytes]) -> Any:
    assert process.stdin is not None
    assert process.stdout is not None
    try:
        async with asyncio.timeout(LONGEST_SECONDS):
            process.stdin.writelines(call)
            length = await process.stdout.readexactly(worker.LENGTH.size)
            return pickle.loads(await process.stdout.readexactly(*worker.LENGTH.unpack(length)))
    except TimeoutError:
        raise WorkerLost(f"it took more than {LONGEST_SECONDS:g} s") from None
    except (asyncio.IncompleteReadError, ConnectionError, RuntimeError):
        raise WorkerLost("its process died, perhaps for lack of memory") from None
