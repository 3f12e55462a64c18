"""How is a password kept and checked? As an Argon2id hash, made on two threads that do nothing else."""

import asyncio
import secrets
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated, TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from pydantic import AfterValidator, Field

from sitewarden.catalog.accounts.tallies import TooOften
from sitewarden.errors import InvalidInput

T = TypeVar("T")

MIN_LENGTH = 12
MAX_LENGTH = 1000
MIN_DIFFERENT = 5
THREADS = 2
MAX_WAITING = 64

_HASHER = PasswordHasher(time_cost=2, memory_cost=19_456, parallelism=1)


def _check(password: str) -> str:
    if len(set(password)) < MIN_DIFFERENT:
        raise InvalidInput(f"it needs at least {MIN_DIFFERENT} different characters")
    return password


Password = Annotated[str, Field(min_length=MIN_LENGTH, max_length=MAX_LENGTH), AfterValidator(_check)]


def new_password() -> str:
    return "-".join("".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(5)) for _ in range(4))


def _bytes(password: str) -> bytes:
    """Keyboards differ in how they send an accent."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


def _fits(password: str, hashed: str | None) -> bool:
    if hashed is None:
        # As much work as for a user who exists, so that the time taken tells nothing.
        _HASHER.hash(_bytes(password))
        return False
    try:
        return _HASHER.verify(hashed, _bytes(password))
    except VerificationError:
        return False


class Passwords:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(THREADS, "argon2")
        self._waiting = 0

    async def hash(self, password: str) -> str:
        return await self._off_the_loop(partial(_HASHER.hash, _bytes(password)))

    async def fits(self, password: str, hashed: str | None) -> bool:
        return await self._off_the_loop(partial(_fits, password[: MAX_LENGTH + 1], hashed))

    async def _off_the_loop(self, work: Callable[[], T]) -> T:
        if self._waiting >= MAX_WAITING:
            raise TooOften("too many passwords are being checked", 2)
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._waiting -= 1
