"""The crawler's part in a check, in memory, and short ways to write a page."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from sitewarden.detect import Capture, Evidence, Finding, Rules, SecondLook, Verdict, compare, examine
from sitewarden.severity import Severity

URL = "https://shop.example/page"
NOON = datetime(2027, 3, 2, 12, 7, 31, tzinfo=UTC)
"""A Tuesday."""
HTML = (("content-type", "text/html; charset=utf-8"),)
PROSE = (
    "<h1>Harbour stores</h1><p>We sell rope, paint and charts to everyone who keeps a boat on the estuary.</p>"
    "<p>The shop stands behind the lifeboat station, and has done so for three generations of one family.</p>"
)


def page(main: str = "", *, footer: str = "", head: str = "", aside: str = "") -> str:
    return (
        f"<!doctype html><html><head><title>Harbour stores</title>{head}</head><body>"
        f"<nav><a href='/'>Home</a> <a href='/about'>About</a></nav><main>{PROSE}{main}</main>"
        f"<aside>{aside}</aside><footer>{footer}</footer></body></html>"
    )


def capture(html: str, date: datetime | None = NOON, **fields) -> Capture:
    return Capture(**{"url": URL, "body": html.encode(), "headers": HTML, "date": date} | fields)


def alerts(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity is not Severity.INFO]


def diff(old: str, new: str, after: timedelta | None = timedelta(hours=1), **rules) -> list[Finding]:
    """Compare two pages fetched some time apart, or at unknown times."""
    dates = (None, None) if after is None else (NOON, NOON + after)
    return compare(capture(old, dates[0]), capture(new, dates[1]), Rules(**rules))


@dataclass
class Watcher:
    rules: Rules = field(default_factory=Rules)
    verdict: Verdict = field(default_factory=lambda: Verdict((), None, None, None, "", None))
    inventory: frozenset[str] = frozenset()
    now: datetime = NOON
    fetches: int = 0
    script: bool = False

    def check(self, *replies: str | Capture | None) -> list[Finding]:
        """One check, whose fetches get these replies in turn. Returns its alerts."""
        self.now += timedelta(hours=1)
        first, second = (capture(r, self.now) if isinstance(r, str) else r for r in (replies[0], replies[-1]))
        last = self.verdict
        kept = last.baseline, last.last_seen, last.pending, last.memory
        outcome = examine(Evidence(first, self.rules, *kept, self.inventory, script=self.script))
        self.fetches = 2 if isinstance(outcome, SecondLook) else 1
        self.verdict = outcome.conclude(second and replace(second)) if isinstance(outcome, SecondLook) else outcome
        self.inventory |= self.verdict.inventory
        return alerts(self.verdict.findings)
