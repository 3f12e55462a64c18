"""How does the index hear that a page reads differently now, or is gone?"""

from collections.abc import Sequence

from sitewarden.broker import Broker
from sitewarden.crawldb.records import Kind, Page
from sitewarden.messages import PagesStored
from sitewarden_crawler.visit import Visit


def mark_news(visits: Sequence[Visit]) -> list[Visit]:
    """Those that matter to search. Call it before their pages are stored."""
    pages = (visit for visit in visits if visit.entry.kind in (Kind.PAGE, Kind.PROBE))
    return [visit for visit in pages if _as_searched(visit.page) != _as_searched(visit.before)]


async def announce(broker: Broker, news: Sequence[Visit]) -> None:
    if news:
        keys = tuple(visit.page.key for visit in news)
        await broker.publish(PagesStored(website_id=news[0].page.website_id, keys=keys))


def _as_searched(page: Page) -> tuple[object, ...] | None:
    if page.baseline is None or page.removed or page.soft_404:
        return None
    return page.document_digest, page.duplicate_of, page.is_copy
