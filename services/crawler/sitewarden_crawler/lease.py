"""Who may crawl a domain? One holder at a time, which is how its limits hold across the fleet."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from sitewarden.crawldb.port import Domains
from sitewarden.crawldb.records import Domain
from sitewarden.ids import random_id
from sitewarden_crawler.pace import Bucket

LEASE_SECONDS = 15.0
RENEW_SECONDS = 2.0
# The holder stops this long before others may take over, which is the skew of clocks that we put up with.
MARGIN_SECONDS = 3.0
# How long a free domain is kept for another pool that asked for it.
RESERVED_SECONDS = 2.0

_PASSED_ON = ("tokens", "counted_at", "paused_until", "slowdown", "usual_seconds")
_THIS_PROCESS = random_id()


class LeaseLost(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Busy:
    seconds: float
    other_pool: bool


class Lease:
    def __init__(self, domains: Domains, domain: Domain, good_until: float) -> None:
        self._domains = domains
        self._domain = domain
        self._holder = domain.holder
        self._good_until = good_until
        self.bucket = Bucket(**domain.model_dump(include=set(_PASSED_ON)))

    @classmethod
    async def take(cls, domains: Domains, name: str, pool: str, alone: bool = False) -> "Lease | Busy":
        """`alone` says that no other live process is in this pool, so a lease that one of them holds is void."""
        while True:
            domain = await domains.get(name)
            now, good_until = time.time(), _good_until()
            void = alone and domain.pool == pool and not (domain.holder or "").startswith(_THIS_PROCESS)
            if domain.holder and domain.leased_until > now and not void:
                if domain.pool != pool:
                    await domains.swap(domain.then(wanted_by=pool, wanted_until=now + RESERVED_SECONDS))
                return Busy(domain.leased_until - now, domain.pool != pool)
            if domain.wanted_until > now and domain.wanted_by != pool:
                return Busy(domain.wanted_until - now, True)
            # A holder that died may have spent every token since it last saved the bucket.
            spent = {"tokens": 0, "counted_at": now} if domain.holder else {}
            holder = f"{_THIS_PROCESS}:{random_id()}"
            taken = domain.then(holder=holder, pool=pool, leased_until=now + LEASE_SECONDS, wanted_until=0, **spent)
            if await domains.swap(taken):
                return cls(domains, taken, good_until)

    @property
    def wanted(self) -> bool:
        """Another pool, such as a `check` beside `serve`, is waiting for its turn."""
        return self._domain.wanted_until > time.time()

    def confirm(self) -> None:
        """By our own monotonic clock, so that a process which was frozen finds out before it acts."""
        if time.monotonic() >= self._good_until:
            raise LeaseLost

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        """Renew it while the body runs, and cancel the body if it runs out. Raises LeaseLost in a group."""
        try:
            async with asyncio.TaskGroup() as group:
                keeper = group.create_task(self._keep())
                yield
                keeper.cancel()
        finally:
            # If this fails the lease runs out by itself.
            with suppress(Exception):
                async with asyncio.timeout(MARGIN_SECONDS):
                    await self._save(lambda domain: domain.then(holder=None))

    async def _keep(self) -> None:
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            self.confirm()
            good_until = _good_until()
            try:
                async with asyncio.timeout(self._good_until - time.monotonic()):
                    await self._save(lambda domain: domain.then(leased_until=time.time() + LEASE_SECONDS))
            except TimeoutError:
                raise LeaseLost from None
            self._good_until = good_until

    async def _save(self, change: Callable[[Domain], Domain]) -> None:
        while self._domain.holder == self._holder:
            pace = {name: getattr(self.bucket, name) for name in _PASSED_ON}
            changed = change(self._domain).model_copy(update=pace)
            if await self._domains.swap(changed):
                self._domain = changed
                return
            self._domain = await self._domains.get(changed.name)
        raise LeaseLost


def _good_until() -> float:
    return time.monotonic() + LEASE_SECONDS - MARGIN_SECONDS
