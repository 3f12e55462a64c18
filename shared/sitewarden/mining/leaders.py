"""Which of a website's pages have the highest ranks?"""

from datetime import datetime

from sitewarden.crawldb import CrawlDb
from sitewarden.wire import Model


class RankedPage(Model):
    url: str
    page_key: str
    rank: float


class Leaders(Model):
    website_id: int
    ranked_at: datetime | None = None
    pages: int = 0
    links: int = 0
    """Those that counted."""
    highest: list[RankedPage]


async def leaders_of(db: CrawlDb, website_id: int, limit: int) -> Leaders:
    ranking, ranks = await db.ranks.ranking(website_id), await db.ranks.highest(website_id, limit)
    urls = {key: page.url for key, page in (await db.pages.get_many(website_id, ranks)).items()}
    highest = [RankedPage(url=urls[key], page_key=key, rank=rank) for key, rank in ranks.items() if key in urls]
    return Leaders(**(dict(ranking) if ranking else {"website_id": website_id}), highest=highest)
