"""What came of one attempt at one URL?"""

from dataclasses import dataclass, field

from sitewarden.crawldb.records import Body, Entry, Page, Snapshot
from sitewarden.detect import Finding
from sitewarden.detect.model import Found
from sitewarden.severity import Severity


@dataclass(slots=True)
class Visit:
    """Filled in step by step, and then written with the rest of its batch."""

    entry: Entry
    """As it will be saved."""
    before: Page
    page: Page
    """The same object as `before` unless there is something to write."""
    costs: bool
    """The budget is charged for this attempt."""
    is_repeat: bool = False
    """The run had read the page, and has since found a shorter way to it."""
    findings: list[Finding] = field(default_factory=list)
    bodies: list[Body] = field(default_factory=list)
    snapshot: Snapshot | None = None
    inventory: frozenset[str] = frozenset()
    stock: tuple[Found, ...] | None = None
    follow: bool = False
    """Whether the page's links lead on."""
    failure: str | None = None
    note: str | None = None
    missing: str | None = None
    """The signature of what answered a decoy."""

    @property
    def is_start(self) -> bool:
        return self.entry.start

    @property
    def alerts(self) -> bool:
        return any(finding.severity is not Severity.INFO for finding in self.findings)

    def change_page(self, **changes: object) -> None:
        if not changes.items() <= vars(self.page).items():
            self.page = self.page.model_copy(update={**changes, "version": self.before.version + 1})
