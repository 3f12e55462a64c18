"""How does a page stand, in one word for the list of its website's pages?"""

from enum import StrEnum

from sitewarden.crawldb.records import Kind, Page
from sitewarden.kinds import kind_of


class PageState(StrEnum):
    WATCHED = "watched"
    FAILING = "failing"
    UNREACHABLE = "unreachable"
    REMOVED = "removed"
    BROKEN = "broken"
    UNLINKED = "unlinked"
    DUPLICATE = "duplicate"


def state_of(page: Page) -> PageState:
    if page.baseline is None or page.soft_404:
        return PageState.BROKEN
    if page.removed:
        return PageState.REMOVED
    if page.unlinked:
        return PageState.UNLINKED
    if page.unreachable:
        return PageState.UNREACHABLE
    if page.failing_since_run:
        return PageState.FAILING
    return PageState.DUPLICATE if page.duplicate_of else PageState.WATCHED


def listed_state(page: Page) -> str | None:
    """None for a script, a sitemap or an asset, which the list leaves out."""
    return state_of(page).value if kind_of(page.key, page.url) is Kind.PAGE else None
