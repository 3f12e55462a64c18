"""How do a plugin's requests come under the guard? The plugin has a thread, and the event loop makes its requests.

So we see each reply, of which Apprise would tell only a truth value, and giving up on a request frees the thread.
"""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextvars import ContextVar
from io import BytesIO
from typing import Any, TypeVar

import aiohttp
import requests
from requests.adapters import BaseAdapter
from yarl import URL

from sitewarden.alerts.failure import Failure
from sitewarden.alerts.replies import Reply, read_reply
from sitewarden.runtime.http import diagnose

MAX_REPLY_BYTES = 2_000_000
MAX_REQUESTS = 100

T = TypeVar("T")

_current: ContextVar["Relay | None"] = ContextVar("relay", default=None)


class Relay(BaseAdapter):
    """It serves one piece of work."""

    def __init__(self, session: aiohttp.ClientSession) -> None:
        super().__init__()
        self._session = session
        self._loop = asyncio.get_running_loop()
        self._request: asyncio.Task[Any] | None = None
        self._ended = False
        self.outcomes: list[Reply | Failure] = []
        self.credentials: set[str] = set()
        self.warnings: list[str] = []

    async def run(self, work: Callable[[], T]) -> T:
        """A pool of threads could be filled by one provider that hangs."""
        done: Future[T] = Future()

        def in_thread() -> None:
            _current.set(self)
            if done.set_running_or_notify_cancel():
                try:
                    done.set_result(work())
                except Exception as error:
                    done.set_exception(error)

        threading.Thread(target=in_thread, name="apprise", daemon=True).start()
        try:
            return await asyncio.wrap_future(done)
        finally:
            self._ended = True
            if self._request:
                self._request.cancel()

    def send(self, request: requests.PreparedRequest, *_: Any, **options: Any) -> requests.Response:
        exchange = self._exchange(request, verify=options.get("verify") is not False)
        try:
            reply = asyncio.run_coroutine_threadsafe(exchange, self._loop).result()
        except CancelledError:
            reply = None
        if reply is None:
            raise requests.ConnectionError
        response = requests.Response()
        response.status_code, response.raw, response.request = reply.status, BytesIO(reply.body), request
        response.url, response.encoding = str(request.url), "utf-8"
        response.headers.update(reply.headers)
        return response

    def close(self) -> None:
        """The session is not ours."""

    async def _exchange(self, request: requests.PreparedRequest, verify: bool) -> Reply | None:
        slowed = any(isinstance(outcome, Reply) and outcome.status == 429 for outcome in self.outcomes)
        if self._ended or slowed or len(self.outcomes) >= MAX_REQUESTS:
            return None
        self._request = asyncio.current_task()
        headers = {
            name: value.decode("latin-1") if isinstance(value, bytes) else value
            for name, value in request.headers.items()
            if name.lower() not in ("content-length", "accept-encoding")
        }
        self.credentials.add(headers.get("Authorization", "").rpartition(" ")[2])
        try:
            async with self._session.request(
                str(request.method),
                URL(str(request.url), encoded=True),
                data=request.body,
                headers=headers | {"Accept-Encoding": "identity"},
                skip_auto_headers=["Content-Type"],
                allow_redirects=False,
                ssl=verify,
            ) as response:
                reply = await read_reply(response, MAX_REPLY_BYTES)
        except (aiohttp.ClientError, OSError) as error:
            found = diagnose(error)
            self.outcomes.append(Failure(found.reason, found.transient))
            return None
        self.outcomes.append(reply)
        return None if 300 <= reply.status < 400 else reply


def _keep_from_log(record: logging.LogRecord) -> bool:
    """Apprise's log quotes tokens."""
    if (relay := _current.get()) and record.levelno >= logging.WARNING:
        relay.warnings.append(record.getMessage())
    return relay is None


def _take_over() -> None:
    """Plugins call `requests.post` and the like, which take no session. Other threads' requests are left alone."""
    plain = requests.Session.request

    def request(session: requests.Session, *arguments: Any, **options: Any) -> requests.Response:
        if relay := _current.get():
            # The environment includes the passwords in ~/.netrc.
            session.trust_env = False
            session.adapters.clear()
            session.mount("", relay)
        return plain(session, *arguments, **options)

    requests.Session.request = request  # type: ignore[assignment]
    logging.getLogger("apprise").addFilter(_keep_from_log)


_take_over()
