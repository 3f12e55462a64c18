"""How does the address guard hold for a program that makes its own connections? It is given this proxy."""

import asyncio
import os
import re
import secrets
import socket
import ssl
from base64 import b64encode
from collections import deque
from contextlib import closing, suppress
from dataclasses import dataclass
from http import HTTPStatus
from ipaddress import ip_address
from typing import Protocol, Self

from yarl import URL

from sitewarden.runtime.connections import PROXIED_LOOKUP_SECONDS
from sitewarden.runtime.guard import REFUSED, AddressInfo, Guard
from sitewarden.runtime.http import MAX_HEADER_BYTES

USER = "sitewarden"
MAX_CONNECTIONS = 256
MAX_REFUSALS = 100
HEAD_SECONDS = 10
CONNECT_SECONDS = 10

_END = b"\r\n\r\n"
_REQUEST_LINE = re.compile(rb"(CONNECT) ([!-~]+:\d+) HTTP/1\.[01]|([A-Z]+) (http://[!-~]+) HTTP/1\.[01]")
_ONE_HOP = (b"connection:", b"keep-alive:", b"proxy-")

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Meter(Protocol):
    """Lets the proxy's user limit what passes."""

    def admits(self, host: str) -> bool: ...

    def carries(self, size: int) -> bool:
        """False ends the connection."""


@dataclass(frozen=True, slots=True)
class Refusal:
    host: str
    reason: str
    transient: bool
    """Waiting could help, which it cannot if the guard refused."""


class _Refused(Exception):
    def __init__(self, reason: str, status: HTTPStatus = HTTPStatus.BAD_GATEWAY) -> None:
        super().__init__(reason)
        self.status = status


class GuardedProxy:
    """Plain HTTP and CONNECT on loopback, for whoever has its password. It is cheap: give each job its own.

    An `upstream` proxy is trusted, but where it is sent is guarded. Names that only it can resolve are left to it.
    """

    def __init__(self, guard: Guard, upstream: str | None = None, meter: Meter | None = None) -> None:
        self._guard = guard
        self._upstream = URL(upstream) if upstream else None
        self._meter = meter
        self._clients: set[asyncio.Task[None]] = set()
        self.password = secrets.token_urlsafe(24)
        self.refusals: deque[Refusal] = deque(maxlen=MAX_REFUSALS)
        """The latest connections that were not made. A client of CONNECT sees only a status."""

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=2 * MAX_HEADER_BYTES)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        await _cancel(*self._clients)

    @property
    def url(self) -> str:
        return f"http://{USER}:{self.password}@{self.address}"

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._clients) >= MAX_CONNECTIONS or not self._server.is_serving():
            writer.close()
            return
        self._clients.add(task := asyncio.create_task(self._serve(reader, writer)))
        task.add_done_callback(self._clients.discard)
        task.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            try:
                async with asyncio.timeout(HEAD_SECONDS):
                    line, *headers = await _read_head(reader)
                self._authenticate(headers)
                await self._forward(line, headers, (reader, writer))
            except _Refused as refused:
                writer.write(_refusal(refused))

    def _authenticate(self, headers: list[bytes]) -> None:
        given = next((line for line in headers if line.lower().startswith(b"proxy-authorization:")), b"")
        if not secrets.compare_digest(given.rpartition(b" ")[2], _basic(USER, self.password)):
            raise _Refused("this proxy needs its password", HTTPStatus.PROXY_AUTHENTICATION_REQUIRED)

    async def _forward(self, line: bytes, headers: list[bytes], client: Stream) -> None:
        method, url = _parse(line)
        host, port, tunnel = url.raw_host or "", url.port or 0, method == "CONNECT"
        if self._meter and not self._meter.admits(host):
            raise _Refused("no more connections are allowed", HTTPStatus.FORBIDDEN)
        try:
            server = await (
                self._through(self._upstream, host, port, tunnel) if self._upstream else self._to(host, port)
            )
        except _Refused as refused:
            self.refusals.append(Refusal(host, str(refused), refused.status is HTTPStatus.BAD_GATEWAY))
            raise
        with closing(server[1]):
            if tunnel:
                client[1].write(b"HTTP/1.1 200 Connection established" + _END)
            else:
                target = str(url) if self._upstream else url.raw_path_qs
                server[1].write(_last_head(f"{method} {target} HTTP/1.1".encode(), headers, *self._upstream_login()))
            sending = asyncio.create_task(self._pipe(client[0], server[1]))
            receiving = asyncio.create_task(self._pipe(server[0], client[1], is_reply=not tunnel))
            try:
                await asyncio.wait((sending, receiving), return_when=asyncio.FIRST_COMPLETED)
            finally:
                await _cancel(sending, receiving)

    async def _pipe(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, is_reply: bool = False) -> None:
        while is_reply:
            line, *headers = await _read_head(source)
            is_reply = line.partition(b" ")[2].startswith(b"1")
            sink.write(line + _END if is_reply else _last_head(line, headers))
        while (chunk := await source.read(65_536)) and (not self._meter or self._meter.carries(len(chunk))):
            sink.write(chunk)
            await sink.drain()

    async def _to(self, host: str, port: int) -> Stream:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                addresses = await loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise _Refused(f"the host name {host} could not be resolved") from None
        errors = []
        for address in addresses:
            try:
                return await self._connect(address, CONNECT_SECONDS / min(len(addresses), 3))
            except OSError as error:
                errors.append(error)
        if failed := [error for error in errors if error.errno != REFUSED]:
            raise _Refused(f"could not connect to {host}:{port}: {_cause(failed[0])}")
        raise _Refused(f"refused: {errors[0].strerror}", HTTPStatus.FORBIDDEN)

    async def _connect(self, address: AddressInfo, seconds: float) -> Stream:
        connection = self._guard.open_socket(address)
        try:
            connection.setblocking(False)
            async with asyncio.timeout(seconds):
                await asyncio.get_running_loop().sock_connect(connection, address[4])
            return await asyncio.open_connection(sock=connection, limit=2 * MAX_HEADER_BYTES)
        except BaseException:
            connection.close()
            raise

    async def _through(self, proxy: URL, host: str, port: int, tunnel: bool) -> Stream:
        await self._judge_target(host)
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                reader, writer = await asyncio.open_connection(
                    proxy.raw_host, proxy.port, ssl=proxy.scheme == "https" or None, limit=2 * MAX_HEADER_BYTES
                )
                try:
                    if tunnel:
                        await self._ask_for_tunnel(
                            f"[{host}]:{port}" if ":" in host else f"{host}:{port}", reader, writer
                        )
                except BaseException:
                    writer.close()
                    raise
        except (OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError) as error:
            raise _Refused(f"could not use the proxy {proxy.raw_host}:{proxy.port}: {_cause(error)}") from None
        return reader, writer

    async def _judge_target(self, host: str) -> None:
        addresses = []
        with suppress(OSError, UnicodeError):
            async with asyncio.timeout(PROXIED_LOOKUP_SECONDS):
                addresses = await asyncio.get_running_loop().getaddrinfo(host, 0, type=socket.SOCK_STREAM)
        try:
            for address in addresses:
                self._guard.check(ip_address(address[4][0]))
        except OSError as error:
            raise _Refused(f"refused: {error.strerror}", HTTPStatus.FORBIDDEN) from None

    async def _ask_for_tunnel(self, target: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        lines = [f"CONNECT {target} HTTP/1.1".encode(), f"Host: {target}".encode(), *self._upstream_login()]
        writer.write(b"\r\n".join(lines) + _END)
        status = (await _read_head(reader))[0].partition(b" ")[2][:3]
        if not status.startswith(b"2"):
            raise _Refused(f"the proxy answered HTTP {status.decode('latin-1')} to a request for {target}")

    def _upstream_login(self) -> list[bytes]:
        if self._upstream is None or self._upstream.user is None:
            return []
        return [b"Proxy-Authorization: Basic " + _basic(self._upstream.user, self._upstream.password or "")]


async def _cancel(*tasks: asyncio.Task[None]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def _read_head(reader: asyncio.StreamReader) -> list[bytes]:
    return (await reader.readuntil(_END)).removesuffix(_END).split(b"\r\n")


def _parse(line: bytes) -> tuple[str, URL]:
    if found := _REQUEST_LINE.fullmatch(line):
        method, target = (part.decode() for part in found.groups() if part)
        with suppress(ValueError):
            url = URL(f"http://{target}" if method == "CONNECT" else target, encoded=True)
            if url.raw_host and url.port:
                return method, url
    raise _Refused("expected CONNECT host:port, or a request for an http URL", HTTPStatus.BAD_REQUEST)


def _last_head(line: bytes, headers: list[bytes], *added: bytes) -> bytes:
    """A connection carries one exchange. A second would reach the first one's server, with our password in it."""
    kept = (header for header in headers if not header.lower().startswith(_ONE_HOP))
    return b"\r\n".join((line, *kept, *added, b"Connection: close")) + _END


def _refusal(refused: _Refused) -> bytes:
    status, body = refused.status, str(refused).encode()
    lines = [f"HTTP/1.1 {status.value} {status.phrase}", "Content-Type: text/plain", f"Content-Length: {len(body)}"]
    if status is HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        lines.append(f'Proxy-Authenticate: Basic realm="{USER}"')
    return "\r\n".join((*lines, "Connection: close")).encode() + _END + body


def _basic(user: str, password: str) -> bytes:
    return b64encode(f"{user}:{password}".encode())


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, socket.gaierror | ssl.SSLError):
        return str(error.strerror).lower()
    return os.strerror(error.errno).lower() if isinstance(error, OSError) and error.errno else "no valid reply"
