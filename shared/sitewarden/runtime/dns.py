"""Which addresses does a host name have? We ask once, and keep the answer for as long as it says."""

import asyncio
import socket
import time
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

import aiodns
from aiohttp.abc import AbstractResolver, ResolveResult

MAX_NAMES = 20_000
MAX_ADDRESSES = 16


@dataclass(frozen=True, slots=True)
class Lifetimes:
    """In seconds."""

    shortest: float = 10
    longest: float = 3600
    failure: float = 5


@dataclass(frozen=True, slots=True)
class _Answer:
    addresses: tuple[tuple[socket.AddressFamily, str], ...]
    """Empty after a failure."""
    good_until: float


class CachingResolver(AbstractResolver):
    """Like the system's, it reads /etc/hosts and /etc/resolv.conf. It judges no address; the guard does."""

    def __init__(
        self, nameservers: Sequence[str] = (), lifetimes: Lifetimes | None = None, max_names: int = MAX_NAMES
    ) -> None:
        self._nameservers = nameservers
        self._lifetimes = lifetimes or Lifetimes()
        self._max_names = max_names
        self._answers: OrderedDict[str, _Answer] = OrderedDict()
        self._lookups: dict[str, asyncio.Task[_Answer]] = {}
        self._channel: aiodns.DNSResolver | None = None
        self._channel_good_until = 0.0

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        answer = self._answers.get(host)
        if answer and answer.good_until > time.monotonic():
            self._answers.move_to_end(host)
        else:
            if host not in self._lookups:
                self._lookups[host] = asyncio.create_task(self._look_up(host))
            # An asker that runs out of time must not take the lookup from the others.
            answer = await asyncio.shield(self._lookups[host])
        found = [
            ResolveResult(hostname=host, host=address, port=port, family=kind, proto=0, flags=socket.AI_NUMERICHOST)
            for kind, address in answer.addresses
            if family in (socket.AF_UNSPEC, kind)
        ]
        if not found:
            raise OSError(None, f"the host name {host} could not be resolved")
        return found

    async def close(self) -> None:
        lookups = list(self._lookups.values())
        for lookup in lookups:
            lookup.cancel()
        await asyncio.gather(*lookups, return_exceptions=True)
        if self._channel:
            await self._channel.close()

    async def _look_up(self, host: str) -> _Answer:
        lifetimes, channel = self._lifetimes, self._young_channel()
        try:
            result = await channel.getaddrinfo(host, type=socket.SOCK_STREAM)
        except (aiodns.error.DNSError, UnicodeError):
            answer = _Answer((), time.monotonic() + lifetimes.failure)
        else:
            nodes = result.nodes[:MAX_ADDRESSES]
            ttl = min([node.ttl for node in nodes] + [alias.ttl for alias in result.cnames], default=0)
            addresses = tuple((socket.AddressFamily(node.family), node.addr[0].decode()) for node in nodes)
            answer = _Answer(addresses, time.monotonic() + min(max(ttl, lifetimes.shortest), lifetimes.longest))
        finally:
            del self._lookups[host]
        self._answers[host] = answer
        self._answers.move_to_end(host)
        if len(self._answers) > self._max_names:
            self._answers.popitem(last=False)
        return answer

    def _young_channel(self) -> aiodns.DNSResolver:
        """c-ares has a cache too, which cannot be switched off, has no limit and keeps a failure for up to an hour.

        So a channel serves only for as long as we keep a failure. It closes itself when its last lookup lets go of it.
        """
        if self._channel is None or time.monotonic() >= self._channel_good_until:
            self._channel = aiodns.DNSResolver(self._nameservers)
            self._channel_good_until = time.monotonic() + self._lifetimes.failure
        return self._channel
