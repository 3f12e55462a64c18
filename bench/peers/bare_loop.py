"""What do conditional requests cost in aiohttp alone? Each line of input is a round's URLs, in JSON."""

import asyncio
import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterator

import aiohttp
import uvloop

CONCURRENCY = int(sys.argv[1])
etags: dict[str, str] = {}


async def fetch(session: aiohttp.ClientSession, urls: Iterator[str]) -> None:
    for url in urls:
        async with session.get(url, headers={"If-None-Match": etags[url]} if url in etags else None) as reply:
            await reply.read()
            if etag := reply.headers.get("ETag"):
                etags[url] = etag


async def main() -> None:
    for line in sys.stdin:
        by_host = defaultdict(list)
        for url in json.loads(line):
            by_host[url.split("/", 3)[2]].append(url)
        connector = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar()) as session:
            queues = [iter(urls) for urls in by_host.values()]
            await asyncio.gather(*(fetch(session, queue) for queue in queues for _ in range(CONCURRENCY)))
        print(time.time(), flush=True)


if __name__ == "__main__":
    uvloop.run(main())
