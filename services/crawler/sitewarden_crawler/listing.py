"""How does the index hear that a page reads differently now, or is gone?"""

import time
from collections.abc import Sequence

from sitewarden import directives
from sitewarden.broker import Broker
from sitewarden.crawldb.records import Kind, Page
from sitewarden.messages import PagesStored
from sitewarden_crawler.visit import Visit


def mark_news(visits: Sequence[Visit]) -> list[Visit]:
    """Those that matter to search. The mark is stored with the page, so the index can do without the message."""
    pages = (visit for visit in visits if visit.entry.kind in (Kind.PAGE, Kind.PROBE))
    news = [visit for visit in pages if _as_searched(visit.page) != _as_searched(visit.before)]
    for visit in news:
        visit.change_page(listed_at=time.time())
    return news


async def announce(broker: Broker, news: Sequence[Visit]) -> None:
    if news:
        keys = tuple(visit.page.key for visit in news)
        await broker.publish(PagesStored(website_id=news[0].page.website_id, keys=keys))


def _as_searched(page: Page) -> tuple[object, ...] | None:
    if page.baseline is None or page.removed or page.soft_404:
        return None
    orders = directives.in_headers(page.last_seen.headers) if page.last_seen else None
    return page.document_digest, page.duplicate_of, page.is_copy, orders
