"""What does a site allow robots to do?"""

import codecs
import re
import time
from collections import OrderedDict

from protego import Protego

from sitewarden.access import Access
from sitewarden.backoff import http_date
from sitewarden.detect import Capture
from sitewarden.headers import harmless
from sitewarden.runtime.http import PRODUCT
from sitewarden.urls import origin_of

# RFC 9309 asks for at least 500 KiB and five redirects, and for a copy no older than a day.
MAX_BYTES = 512 * 1024
MAX_REDIRECTS = 5
LONGEST_LIFE = 86_400.0
# Many servers say "no-cache" of everything, and a crawl must not ask again before each page.
SHORTEST_LIFE = 600.0
LONGEST_DELAY = 60.0
CACHE_BYTES = 32_000_000
_ENTRY_BYTES = 500
_RULE_BYTES = 500

_LINE_END = re.compile(r"[\r\n]+")
# With the misspellings, and the missing colon, that large crawlers put up with.
_RECORD = re.compile(
    r"\s*(?:(?P<agent>user[- ]?agent)|(?P<sitemap>site-?maps?)|"
    r"(?P<rule>allow|(?P<ban>di[as]{2,3}l+[ao]w)|crawl[- ]delay))(?:\s*:|\s)\s*(?P<value>[^#]*)",
    re.IGNORECASE,
)
_AGENT = re.compile(r"\*(?!\S)|[\w-]*")
_ESCAPED_SLASH = re.compile("%2F", re.IGNORECASE)
_MAX_AGE = re.compile(r'(?<![\w-])max-age\s*=\s*"?([0-9]{1,12})')


class Robots:
    """The rules for us in the last reply to a request for robots.txt. Any status but a success means none."""

    def __init__(self, reply: Capture) -> None:
        rules, self.sitemaps = _records(_text(reply.body) if 200 <= reply.status < 300 else "")
        # Protego matches paths. It would take any agent that our name starts with for us, so it sees only our rules.
        self._rules = Protego.parse("\n".join(["User-agent: *", *rules])) if rules else None
        self.delay = min(self._rules.crawl_delay(PRODUCT) or 0, LONGEST_DELAY) if self._rules else 0
        self.size = _ENTRY_BYTES + sum(_RULE_BYTES + 3 * len(line) for line in (*rules, *self.sitemaps))
        self._read_at = time.monotonic()
        self._life = min(max(_stated_life(reply), SHORTEST_LIFE), LONGEST_LIFE)

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(url, PRODUCT)

    def answers_for(self, url: str) -> bool:
        """A refusal is soon checked again, since whoever sees it may well change the file and try once more."""
        age = time.monotonic() - self._read_at
        return age < SHORTEST_LIFE or (age < self._life and self.allows(url))


def _text(body: bytes) -> str:
    wide = body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = body.decode("utf-16" if wide else "utf-8", errors="replace").replace("\ufeff", "")
    # Half of a rule is another rule.
    return text[: max(text.rfind("\n"), text.rfind("\r"), 0)] if len(body) >= MAX_BYTES else text


def _records(text: str) -> tuple[list[str], tuple[str, ...]]:
    """The rules of all groups that name us, or else of all that name `*`; and the sitemaps."""
    groups: dict[str, list[str]] = {}
    agents: set[str] = set()
    sitemaps, in_rules = [], False
    for record in filter(None, map(_RECORD.match, _LINE_END.split(text))):
        value = record["value"].strip()
        if record["agent"]:
            if in_rules:
                agents, in_rules = set(), False
            if (name := _AGENT.match(value)) and (agent := name[0].lower()) in ("*", PRODUCT.lower()):
                agents.add(agent)
                groups.setdefault(agent, [])
        elif record["rule"]:
            in_rules = True
            for agent in agents if value else ():
                groups[agent] += (f"{'disallow' if record['ban'] else record['rule']}: {v}" for v in _spellings(value))
        elif value:
            sitemaps.append(value)
    return groups.get(PRODUCT.lower(), groups.get("*", [])), tuple(sitemaps)


def _spellings(pattern: str) -> set[str]:
    """In a query, a slash and its escape are the same. Protego keeps them apart, as is right in a path."""
    path, mark, query = pattern.partition("?")
    plain = _ESCAPED_SLASH.sub("/", query)
    return {pattern, path + mark + plain, path + mark + plain.replace("/", "%2F")}


def _stated_life(reply: Capture) -> float:
    control = ",".join(value for name, value in reply.headers if name == "cache-control").lower()
    if "no-cache" in control or "no-store" in control:
        return 0
    if max_age := _MAX_AGE.search(control):
        return int(max_age[1])
    if (expires := reply.header("expires")) is None:
        return LONGEST_LIFE
    moment = http_date(expires)
    return (moment - reply.date).total_seconds() if moment and reply.date else 0


class RobotsCache:
    """Shared by all customers, the least recently used leaving first."""

    def __init__(self, max_bytes: int = CACHE_BYTES) -> None:
        self._kept: OrderedDict[tuple[str, int], Robots] = OrderedDict()
        self._room = max_bytes

    def get(self, url: str, access: Access) -> Robots | None:
        """Those of the URL's origin, if they are fresh enough to answer for it."""
        key = _key(url, access)
        if (robots := self._kept.get(key)) and robots.answers_for(url):
            self._kept.move_to_end(key)
            return robots
        return None

    def put(self, url: str, access: Access, robots: Robots) -> None:
        key = _key(url, access)
        if stale := self._kept.pop(key, None):
            self._room += stale.size
        self._kept[key] = robots
        self._room -= robots.size
        # The newest stays even if it is too large, or it would be fetched again for each page.
        while self._room < 0 and len(self._kept) > 1:
            self._room += self._kept.popitem(last=False)[1].size


def _key(url: str, access: Access) -> tuple[str, int]:
    """A proxy, an authority or a User-Agent can change the answer, which must then not count for other websites."""
    headers = harmless(access.headers).items() if access.headers else ()
    return origin_of(url), hash((access.proxy, access.ca_bundle, *headers))
