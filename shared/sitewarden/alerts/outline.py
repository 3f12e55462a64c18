"""What does an alert say, whatever the channel? Its worst changes first, and all text from pages on one line."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from sitewarden.alerts.alert import Alert
from sitewarden.alerts.trial import TEST_TYPE
from sitewarden.messages import Change
from sitewarden.severity import Severity
from sitewarden.wording import count, cut, moment, one_line

MAX_CHANGES = 30

_AUTHORITY = re.compile(r"(?:\w+://)?(?:[^/]*@)?([^/?#]*)")


@dataclass(frozen=True, slots=True)
class Entry:
    change: Change
    host: str
    link: str | None
    """To the change's own page."""
    when: str | None
    """Only among the changes of several runs, since an alert that comes at once has its own time."""

    @property
    def texts(self) -> tuple[str, str]:
        """The old and the new. Of a page that came or went there is only its address, which is shown anyway."""
        old, new = self.change.old or "", self.change.new or ""
        if self.change.type in ("page_added", "page_removed") and (old or new) in self.change.urls[:1]:
            return "", ""
        return one_line(old), one_line(new)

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
    inbox: str | None
    """The link to where those can be read."""

    def beyond(self, shown: int) -> str | None:
        return f"And {count(self.total - shown, 'more change')}." if self.total > shown else None


def outline(alert: Alert, public_url: str | None) -> Outline:
    hosts = {event.website_id: _host(event.website_url) for event in alert.events}
    found = [(change, hosts[event.website_id]) for event in alert.events for change in event.changes]
    found.sort(key=lambda pair: -pair[0].severity.rank)
    is_dated = alert.digest or len({event.crawl_run_id for event in alert.events}) > 1
    entries = tuple(
        Entry(change, host, _link(change, public_url), moment(change.detected_at) if is_dated else None)
        for change, host in found[:MAX_CHANGES]
    )
    severity = found[0][0].severity if found else Severity.INFO
    where = next(iter(hosts.values())) if len(set(hosts.values())) == 1 else count(len(hosts), "website")
    headline = f"{'Digest: ' if alert.digest else ''}{count(len(found), 'change')} on {where}"
    if entries and entries[0].change.type == TEST_TYPE:
        headline = "Test alert"
    return Outline(headline, severity, entries, len(found), public_url and f"{public_url}/")


def _host(url: str) -> str:
    found = _AUTHORITY.match(url)
    return cut(one_line(found[1] if found else url), 80, "...")


def _link(change: Change, public_url: str | None) -> str | None:
    return f"{public_url}/changes/{quote(change.id, safe='')}" if public_url and change.type != TEST_TYPE else None
