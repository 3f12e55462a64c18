"""What does a site allow robots to do?"""

import time
from collections import OrderedDict

from protego import Protego

from sitewarden.detect import Capture
from sitewarden.runtime.http import PRODUCT

# RFC 9309 asks for at least 500 KiB and five redirects, and for a copy no older than a day.
MAX_BYTES = 512 * 1024
MAX_REDIRECTS = 5
FRESH_SECONDS = 600
LONGEST_DELAY = 60.0
CACHE_BYTES = 8_000_000
_ENTRY_BYTES = 500


class Robots:
    def __init__(self, body: bytes = b"") -> None:
        self._rules = Protego.parse(body.decode("utf-8-sig", errors="replace"))
        self.delay = min(self._rules.crawl_delay(PRODUCT) or 0, LONGEST_DELAY)
        self.sitemaps = tuple(self._rules.sitemaps)
        self.size = len(body) + _ENTRY_BYTES
        self.fresh_until = time.monotonic() + FRESH_SECONDS

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, PRODUCT)


def forbids_following(capture: Capture) -> bool:
    """By an X-Robots-Tag. In one header, a crawler's name and a colon address the directives after it."""
    for name, value in capture.headers:
        agent = None
        for directive in value.lower().split(",") if name == "x-robots-tag" else ():
            prefix, colon, word = (part.strip() for part in directive.rpartition(":"))
            if colon and not prefix.startswith(("max-", "unavailable_after")):
                agent = prefix
            if word in ("nofollow", "none") and agent in (None, PRODUCT.lower()) and prefix in ("", agent):
                return True
    return False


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
