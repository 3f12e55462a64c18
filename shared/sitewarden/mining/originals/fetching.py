"""How is a page fetched that is to be an original, and that no website has stored? Once, through the address guard."""

import asyncio
from http import HTTPStatus

import aiohttp
from yarl import URL

from sitewarden.detect import Capture
from sitewarden.errors import InvalidInput
from sitewarden.runtime.guard import Guard
from sitewarden.runtime.http import diagnose, guarded_session
from sitewarden.urls import resolve

MAX_PAGE_BYTES = 10_000_000
MAX_REDIRECTS = 10
SECONDS = 15


async def fetch_page(url: str, guard: Guard) -> Capture:
    try:
        async with asyncio.timeout(SECONDS), guarded_session(guard) as session:
            return await _follow(session, url)
    except (aiohttp.ClientError, OSError) as error:
        cause = diagnose(error).reason
    except InvalidInput as error:
        cause = str(error)
    raise InvalidInput(f"url: the page cannot be fetched: {cause}; crawl it first, or give its text too")


async def _follow(session: aiohttp.ClientSession, url: str) -> Capture:
    for _ in range(MAX_REDIRECTS + 1):
        plain = {"Accept-Encoding": "identity"}
        async with session.get(URL(url, encoded=True), headers=plain, allow_redirects=False) as reply:
            if 300 <= reply.status < 400 and "location" in reply.headers:
                if not (target := resolve(url, reply.headers["location"])):
                    raise InvalidInput("it redirects to what is no web page")
                url = target
            elif reply.status != HTTPStatus.OK:
                raise InvalidInput(f"the server answered HTTP {reply.status}")
            else:
                return Capture(url, await _body(reply), (("content-type", reply.headers.get("content-type", "")),))
    raise InvalidInput(f"it redirects more than {MAX_REDIRECTS} times")


async def _body(reply: aiohttp.ClientResponse) -> bytes:
    if reply.headers.get("content-encoding", "").lower() in ("gzip", "br", "zstd", "deflate"):
        raise InvalidInput("the server compressed it although asked not to")
    body = bytearray()
    async for chunk in reply.content.iter_any():
        body += chunk
        if len(body) > MAX_PAGE_BYTES:
            raise InvalidInput(f"it has more than {MAX_PAGE_BYTES:,} bytes")
    return bytes(body)
