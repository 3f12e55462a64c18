"""How do a job's tasks run on Dask? Workers need Sitewarden installed, and no access to any store."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any, TypeVar

from sitewarden.errors import SitewardenError
from sitewarden.ids import random_id
from sitewarden.mining.jobs.engine import Engine, Result

T = TypeVar("T")

MAX_UNDER_WAY = 32
CONNECT_SECONDS = 10
WORKERS_SECONDS = 60


class _Opaque:
    """Dask would search a task's data for other tasks, and take apart what it was given to share."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self, *inputs: "_Opaque") -> "_Opaque":
        return _Opaque(self.value(*(each.value for each in inputs)))

    def __sizeof__(self) -> int:
        from dask.sizeof import sizeof

        # By this a worker knows when to spill to its disk.
        return int(sizeof(self.value))


class Dask(Engine):
    def __init__(self, client: Any) -> None:
        self._client = client
        self._under_way: list[Any] = []

    async def submit(self, task: Callable[..., T], *inputs: Result[Any]) -> Result[T]:
        self._under_way = [future for future in self._under_way if not future.done()]
        if len(self._under_way) >= MAX_UNDER_WAY:
            # Waiting for its error, which it keeps for `fetch`, does not bring its result here.
            await self._under_way[0].exception()
        name = getattr(getattr(task, "func", task), "__name__", "part").strip("_")
        future = self._client.submit(
            _Opaque(task), *(each.held for each in inputs), key=f"{name}-{random_id()}", pure=False
        )
        self._under_way.append(future)
        return Result(future)

    async def share(self, value: T) -> Result[T]:
        # As a task and not scattered, so that it can be made again if its worker dies.
        return await self.submit(partial(_same, value))

    async def fetch(self, result: Result[T]) -> T:
        value: T = (await result.held).value
        return value


def _same(value: T) -> T:
    return value


@asynccontextmanager
async def on_dask(scheduler: str | None, workers: int) -> AsyncIterator[Engine]:
    """On the cluster with that scheduler, or else on so many worker processes of its own, on loopback."""
    try:
        from distributed import Client, KilledWorker, LocalCluster
    except ImportError:
        raise SitewardenError("Dask is not installed; run `pip install '.[dask]'` in the checkout") from None
    # It tells of every connection, and what goes wrong is raised anyway.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    async with AsyncExitStack() as stack:
        cluster: Any = scheduler or await stack.enter_async_context(
            LocalCluster(  # type: ignore[no-untyped-call]
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                # It opens this port even without a dashboard.
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
                asynchronous=True,
            )
        )
        try:
            connecting = Client(  # type: ignore[no-untyped-call]
                cluster, timeout=CONNECT_SECONDS, set_as_default=False, asynchronous=True
            )
            client = await stack.enter_async_context(connecting)
        except (OSError, ValueError) as error:
            raise SitewardenError(f"the Dask scheduler cannot be reached: {error}") from None
        try:
            await client.wait_for_workers(1, WORKERS_SECONDS)
        except TimeoutError:
            raise SitewardenError(f"the Dask cluster has had no worker for {WORKERS_SECONDS} s") from None
        try:
            yield Dask(client)
        except KilledWorker:
            raise SitewardenError("Dask's workers kept dying on one task, perhaps for lack of memory") from None
