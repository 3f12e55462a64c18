"""What do the steps on a website's start page leave behind for its other pages?"""

import asyncio
import json
import time
from collections import OrderedDict
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from sitewarden.crawldb.records import Job
from sitewarden.detect import Capture
from sitewarden.urls import origin_of, resolve
from sitewarden_crawler.fetch import FetchError

if TYPE_CHECKING:
    from playwright.async_api import StorageState

MAX_WEBSITES = 200
MAX_STORAGE_CHARACTERS = 1_000_000
LIFETIME_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Gate:
    """A field that the steps filled and made go away. A page that shows it, or redirects there, is signed out."""

    selector: str
    origin: str


@dataclass(slots=True)
class Login:
    """It is kept in memory only. A crawler that has none runs the steps itself."""

    state: "StorageState"
    """Cookies, local storage and IndexedDB."""
    origin: str
    session_storage: dict[str, str]
    gate: Gate | None
    made_at: float = field(default_factory=time.monotonic)

    @classmethod
    def within_limit(cls, state: "StorageState", origin: str, stored: dict[str, str], gate: Gate | None) -> Self:
        if _is_too_large(state, stored):
            raise FetchError(f"the steps left more than {MAX_STORAGE_CHARACTERS:,} characters of cookies and storage")
        return cls(state, origin, stored, gate)

    def is_asked_for(self, reply: Capture) -> bool:
        """By a redirect that is not followed, because the form is out of the website's scope."""
        target = resolve(reply.url, reply.header("location") or "") if reply.status >= 300 else None
        return bool(self.gate and target and origin_of(target) == self.gate.origin != origin_of(reply.url))

    def renewed(self, later: "StorageState") -> Self:
        """With the later values of its own cookies and local storage. What else a page stored would sway the next."""
        state = deepcopy(self.state)
        cookies = {(cookie["name"], cookie["domain"], cookie["path"]): cookie for cookie in later["cookies"]}
        state["cookies"] = [cookies.get((old["name"], old["domain"], old["path"]), old) for old in state["cookies"]]
        items = {(kept["origin"], item["name"]): item for kept in later["origins"] for item in kept["localStorage"]}
        for kept in state["origins"]:
            kept["localStorage"] = [items.get((kept["origin"], old["name"]), old) for old in kept["localStorage"]]
        return self if _is_too_large(state, self.session_storage) else replace(self, state=state)


def _is_too_large(*stored: object) -> bool:
    return len(json.dumps(stored)) > MAX_STORAGE_CHARACTERS


class Seat:
    """A website's pages take it in turn, since one may renew or end the session that the next needs."""

    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self.login: Login | None = None

    @property
    def current(self) -> Login | None:
        return self.login if self.login and time.monotonic() - self.login.made_at < LIFETIME_SECONDS else None


class Logins:
    def __init__(self) -> None:
        self._seats: OrderedDict[tuple[int, str, str], Seat] = OrderedDict()

    def seat(self, job: Job) -> Seat:
        # Sealing is randomised, so no two websites share a sealed value.
        key = (job.customer_id, job.url, job.sealed_access)
        seat = self._seats[key] = self._seats.pop(key, Seat())
        if len(self._seats) > MAX_WEBSITES:
            self._seats.popitem(last=False)
        return seat
