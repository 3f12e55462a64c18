"""Where do a batch job's tasks run? By default here, on a thread."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")

PARTS = 8
"""Into which a job's data is cut. The same everywhere, since another order of adding gives other last digits."""


@dataclass(frozen=True, slots=True)
class Result(Generic[T]):
    """What a task gives. It stays where it was made until it is fetched, and can be passed to other tasks."""

    held: Any


class Engine(Protocol):
    async def submit(self, task: Callable[..., T], *inputs: Result[Any]) -> Result[T]:
        """It waits while enough tasks are under way. The task must be fit to pickle."""

    async def share(self, value: T) -> Result[T]:
        """For a value that many tasks need."""

    async def fetch(self, result: Result[T]) -> T: ...


class Embedded(Engine):
    async def submit(self, task: Callable[..., T], *inputs: Result[Any]) -> Result[T]:
        return Result(await asyncio.to_thread(task, *(each.held for each in inputs)))

    async def share(self, value: T) -> Result[T]:
        return Result(value)

    async def fetch(self, result: Result[T]) -> T:
        value: T = result.held
        return value
