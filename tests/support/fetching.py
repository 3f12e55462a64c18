"""A courier on its own, and a forward proxy for it to go through."""

import asyncio
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

from sitewarden.access import Access
from sitewarden.crawldb.records import Domain, Job
from sitewarden.urls import domain_of
from sitewarden_crawler.courier import Courier, Elsewhere, Errand
from sitewarden_crawler.fetch import crawling_session
from sitewarden_crawler.lease import Lease
from sitewarden_crawler.robots import RobotsCache
from tests.support.records import LOOPBACK

MAX_BODY_BYTES = 1_000_000


@asynccontextmanager
async def fetching(guard=LOOPBACK):
    """Gives `get(url, **access)`. Its calls share connections and robots.txt, as the websites of one crawler do."""
    cache = RobotsCache()

    async def get(url, *, start=None, obey_robots=True, **access):
        job, chain = Job(url=start or url, customer_id=1, obey_robots=obey_robots, timeout=5), (url,)
        while True:
            lease = Lease(None, Domain(name=domain_of(chain[-1])), float("inf"))
            lease.bucket.rate = lease.bucket.burst = 1_000_000
            courier = Courier(session, cache, domain_of(chain[-1]), lease, MAX_BODY_BYTES)
            try:
                return await courier.get(Errand(chain, job, Access(**access), None))
            except Elsewhere as moved:
                chain = (url, *moved.via)

    async with crawling_session(guard) as session:
        yield get


class Proxy:
    """Tunnels CONNECT, and passes other requests on, one to a connection."""

    def __init__(self, authorization=None, tls=None, names=None):
        self.asked = []
        self._authorization, self._tls, self._names = authorization, tls, names or {}
        self._tasks = []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", ssl=self._tls)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *error):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _serve(self, reader, writer):
        self._tasks.append(asyncio.current_task())
        with suppress(OSError, EOFError, asyncio.CancelledError):
            await self._pass_on(reader, writer)
        writer.close()

    async def _pass_on(self, reader, writer):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        method, target, version = first.split()
        headers = dict(line.split(": ", 1) for line in lines)
        if headers.pop("Proxy-Authorization", None) != self._authorization:
            writer.write(b"HTTP/1.1 407 Who are you?\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
            return
        self.asked.append(f"{method} {target}")
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        far_reader, far_writer = await asyncio.open_connection(self._names.get(url.hostname, url.hostname), url.port)
        if method == "CONNECT":
            writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            fields = "".join(f"{name}: {value}\r\n" for name, value in (headers | {"Connection": "close"}).items())
            far_writer.write(f"{method} {url.path} {version}\r\n{fields}\r\n".encode())
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


async def _copy(reader, writer):
    try:
        while data := await reader.read(65_536):
            writer.write(data)
    finally:
        writer.close()
