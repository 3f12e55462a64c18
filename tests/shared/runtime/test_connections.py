import asyncio

import aiohttp
import psutil

from sitewarden.runtime.connections import MAX_IDLE
from sitewarden.runtime.dns import CachingResolver
from sitewarden.runtime.http import guarded_session
from tests.support.fetching import fetching
from tests.support.records import LOOPBACK
from tests.support.site import in_turn, redirect, reply
from tests.support.waiting import until


async def test_robots_txt_redirects_and_pages_share_one_connection(site):
    site.pages = {"/robots.txt": reply(404, "None"), "/": redirect("/a", body="Moved"), "/a": "A" * 500_000}
    async with fetching() as get:
        for _ in range(3):
            await get(site.url())
    assert (len(site.seen), len({seen.client_port for seen in site.seen})) == (7, 1)


async def test_idle_connections_are_bounded_and_a_busy_one_is_spared(site):
    go_on = asyncio.Event()

    async def held(request):
        while not go_on.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return await reply(body="Late")(request)

    async def read(session: aiohttp.ClientSession, url):
        async with session.get(url) as response:
            return await response.text()

    def connections():
        return sum(bool(c.raddr) and c.raddr.port == site.port for c in psutil.Process().net_connections("tcp"))

    site.pages = {"/": "Home", "/slow": in_turn("Soon", held)}
    async with guarded_session(LOOPBACK, resolver=CachingResolver([f"127.0.0.1:{site.port}"])) as session:
        await read(session, site.url("/slow"))
        slow = asyncio.create_task(read(session, site.url("/slow")))
        for number in range(MAX_IDLE + 200):
            # Such names are loopback without a name server.
            await read(session, f"http://host-{number}.localhost:{site.port}/")
        await until(lambda: connections() == MAX_IDLE + 1)
        go_on.set()
        assert await slow == "Late"
