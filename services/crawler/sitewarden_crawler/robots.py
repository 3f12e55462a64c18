"""What does a site's robots.txt allow?"""

import time
from collections import OrderedDict

from protego import Protego

from sitewarden.runtime.http import PRODUCT

# RFC 9309 asks for at least 500 KiB and five redirects, and for a copy no older than a day.
MAX_BYTES = 512 * 1024
MAX_REDIRECTS = 5
FRESH_SECONDS = 600
CACHE_BYTES = 8_000_000
_ENTRY_BYTES = 500


class Robots:
    def __init__(self, body: bytes = b"") -> None:
        self._rules = Protego.parse(body.decode("utf-8-sig", errors="replace"))
        self.size = len(body) + _ENTRY_BYTES
        self.fresh_until = time.monotonic() + FRESH_SECONDS

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, PRODUCT)


class RobotsCache:
    """By origin, the oldest leaving first."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, Robots] = OrderedDict()
        self._size = 0

    def get(self, origin: str) -> Robots | None:
        robots = self._kept.get(origin)
        return robots if robots and robots.fresh_until > time.monotonic() else None

    def put(self, origin: str, robots: Robots) -> None:
        if stale := self._kept.pop(origin, None):
            self._size -= stale.size
        self._kept[origin] = robots
        self._size += robots.size
        while self._size > CACHE_BYTES:
            self._size -= self._kept.popitem(last=False)[1].size
