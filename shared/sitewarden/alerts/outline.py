"""What does an alert say, whatever the channel? Its worst changes first, and all text from pages on one line."""

import re
import unicodedata
from dataclasses import dataclass
from urllib.parse import quote

from sitewarden.alerts.alert import Alert
from sitewarden.alerts.trial import TEST_TYPE
from sitewarden.messages import Change
from sitewarden.severity import Severity

MAX_CHANGES = 30

_AUTHORITY = re.compile(r"(?:\w+://)?(?:[^/]*@)?([^/?#]*)")
# Persian and the scripts of India are misspelt without them.
_JOINERS = "\u200c\u200d"


def one_line(text: str) -> str:
    """Without the characters that break a line, steer a terminal or turn the direction of writing."""
    spaced = " ".join(text.split())
    if spaced.isprintable():
        return spaced
    return "".join(char for char in spaced if char in _JOINERS or unicodedata.category(char) not in ("Cc", "Cf", "Cs"))


def cut(text: str, length: int, mark: str = "…") -> str:
    return text if len(text) <= length else text[: max(0, length - len(mark))].rstrip() + mark


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass(frozen=True, slots=True)
class Entry:
    change: Change
    host: str
    link: str | None
    """To the change's own page."""

    @property
    def reason(self) -> str:
        return cut(one_line(self.change.reason), 300)

    @property
    def opinion(self) -> str | None:
        opinion = self.change.opinion
        return f"The model's opinion ({opinion.severity}): {cut(one_line(opinion.reason), 300)}" if opinion else None

    @property
    def page(self) -> str:
        """Nothing in it is markup or a mention, and it still leads to the page."""
        url = self.change.urls[0] if self.change.urls else ""
        start = found.end() if (found := re.match(r"https?://\[[0-9a-f:]+\]", url)) else 0
        quoted = url[:start] + quote(url[start:], safe=":/?&=%#+,;", errors="replace")
        return re.sub(r"(?<![^\W_])_|_(?![^\W_])|~", lambda mark: f"%{ord(mark[0]):X}", quoted)

    @property
    def other_pages(self) -> str:
        return f" and {count(self.change.url_count - 1, 'other page')}" if self.change.url_count > 1 else ""


@dataclass(frozen=True, slots=True)
class Outline:
    headline: str
    severity: Severity
    entries: tuple[Entry, ...]
    total: int
    """Of changes, with those beyond `entries`."""


def outline(alert: Alert, public_url: str | None) -> Outline:
    hosts = {event.website_id: _host(event.website_url) for event in alert.events}
    found = [(change, hosts[event.website_id]) for event in alert.events for change in event.changes]
    found.sort(key=lambda pair: -pair[0].severity.rank)
    entries = tuple(Entry(change, host, _link(change, public_url)) for change, host in found[:MAX_CHANGES])
    severity = found[0][0].severity if found else Severity.INFO
    where = next(iter(hosts.values())) if len(set(hosts.values())) == 1 else count(len(hosts), "website")
    headline = f"{'Digest: ' if alert.digest else ''}{count(len(found), 'change')} on {where}"
    return Outline(headline, severity, entries, len(found))


def _host(url: str) -> str:
    found = _AUTHORITY.match(url)
    return cut(one_line(found[1] if found else url), 80, "...")


def _link(change: Change, public_url: str | None) -> str | None:
    return f"{public_url}/changes/{quote(change.id, safe='')}" if public_url and change.type != TEST_TYPE else None
