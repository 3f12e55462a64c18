"""What is kept of a website's runs, so that a list of websites need not read them?"""

from datetime import UTC, datetime
from typing import NamedTuple

from sitewarden.messages import RunStatus
from sitewarden.severity import Severity
from sitewarden.wire import Model

DAY = 86_400_000_000
"""In the microseconds that times are indexed by."""


class Outcome(Model):
    """How a website's last run ended. A cancelled run says nothing of its website, so it does not count."""

    website_id: int
    crawl_run_id: str
    status: RunStatus
    finished_at: datetime
    pages_processed: int
    pages_failed: int
    error: str | None


class Standing(NamedTuple):
    outcome: Outcome
    changed_at: datetime | None
    """The end of the last run that found a change."""


class ChangeCount(NamedTuple):
    """The changes of one website and severity on one day, by UTC."""

    website_id: int
    severity: Severity
    changes: int
    last_at: datetime


def moment_of(microseconds: int) -> datetime:
    return datetime.fromtimestamp(microseconds / 1_000_000, UTC)
