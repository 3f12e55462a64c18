"""How does an installation come by two weeks of history? It crawls the made-up sites on each of the days."""

import asyncio
import os
import secrets
import ssl
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from email.utils import format_datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp
import trustme
from aiohttp import web
from aiohttp.test_utils import RawTestServer, unused_port
from yarl import URL

from sitewarden.clock import utc_now
from tools.showcase.sites import LAST_DAY, SITES

HOSTS = {str(URL(site.url).host): site for site in SITES}

_time = datetime.fromisoformat


@dataclass
class Calendar:
    day: int = 0

    @property
    def behind(self) -> timedelta:
        return timedelta(days=LAST_DAY - self.day, minutes=4)

    @property
    def now(self) -> datetime:
        return utc_now() - self.behind

    async def answer(self, request: web.BaseRequest) -> web.Response:
        page = HOSTS[request.host].pages(self.day, self.now).get(request.path, 404)
        status, text = (page, "") if isinstance(page, int) else (200, page)
        date = format_datetime(self.now, usegmt=True)
        return web.Response(status=status, text=text, content_type="text/html", headers={"Date": date})


@dataclass(frozen=True)
class Installation:
    url: str
    token: str
    session: aiohttp.ClientSession

    async def api(self, path: str, body: object = None) -> Any:
        method, headers = "GET" if body is None else "POST", {"Authorization": f"Bearer {self.token}"}
        async with self.session.request(method, f"{self.url}/api/v1{path}", json=body, headers=headers) as reply:
            reply.raise_for_status()
            return await reply.json()

    async def wait_until_ready(self) -> None:
        while True:
            try:
                await self.api("/overview")
                return
            except aiohttp.ClientConnectionError:
                await asyncio.sleep(0.2)

    async def crawl_all(self, since: datetime) -> None:
        """The scheduler starts those that are due, and the others are asked for."""
        while True:
            await asyncio.sleep(0.2)
            rows = (await self.api("/overview/websites"))["items"]
            waiting = [row for row in rows if not row["last_run"] or _time(row["last_run"]["finished_at"]) < since]
            if not waiting:
                return
            for row in waiting:
                if not row["active"] and _time(row["next_run_at"]) > since + timedelta(minutes=1):
                    await self.api(f"/websites/{row['id']}/crawl", {})


@asynccontextmanager
async def after_a_fortnight() -> AsyncIterator[Installation]:
    async with AsyncExitStack() as stack:
        folder, calendar = Path(stack.enter_context(TemporaryDirectory())), Calendar()
        authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(*HOSTS).configure_cert(tls)
        authority.cert_pem.write_to_path(folder / "authority.pem")
        await (sites := RawTestServer(calendar.answer)).start_server(ssl=tls)
        stack.push_async_callback(sites.close)

        port, token = unused_port(), secrets.token_urlsafe()
        settings = {name: value for name, value in os.environ.items() if not name.startswith("SITEWARDEN_")} | {
            "SITEWARDEN_DATA": str(folder / "data"),
            "SITEWARDEN_ADMIN_TOKEN": token,
            "SITEWARDEN_ALLOW_NETWORKS": "127.0.0.1/32",
            "SITEWARDEN_LOG_LEVEL": "warning",
            "SSL_CERT_FILE": str(folder / "authority.pem"),
        }
        command = "-m", "tools.showcase.serve", str(sites.port), "serve", "--port", str(port)
        serve = await asyncio.create_subprocess_exec(
            sys.executable, *command, stdin=asyncio.subprocess.PIPE, env=settings
        )
        stack.push_async_callback(serve.wait)
        stack.callback(serve.kill)
        assert serve.stdin
        session = await stack.enter_async_context(aiohttp.ClientSession())
        installation = Installation(f"http://127.0.0.1:{port}", token, session)

        async with asyncio.timeout(600):
            for day in range(LAST_DAY + 1):
                calendar.day = day
                began = calendar.now
                serve.stdin.write(f"{calendar.behind.total_seconds()}\n".encode())
                if not day:
                    await installation.wait_until_ready()
                    for site in SITES:
                        fields = {name: value for name, value in site._asdict().items() if name != "pages"}
                        await installation.api("/websites", fields | {"rate": 20})
                await installation.crawl_all(began)
        serve.stdin.write(b"0\n")
        yield installation
