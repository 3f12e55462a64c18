"""Which version of a stylesheet, image, font or script goes with a page as it was at some time?"""

from datetime import datetime

from sitewarden.crawldb.port import Snapshots
from sitewarden.crawldb.records import Kind, Snapshot
from sitewarden.kinds import key_of


async def asset_at(
    snapshots: Snapshots, website_id: int, url: str, moment: datetime, crawl_run_id: str | None = None
) -> Snapshot | None:
    """The one in force then, or else the first.

    An asset is fetched after its page, so a later one counts if it is from `crawl_run_id`, the run that took the page.
    """
    key = key_of(Kind.ASSET, url)
    later = await snapshots.first_after(website_id, key, moment)
    if later and later.crawl_run_id == crawl_run_id:
        return later
    return next(iter(await snapshots.history(website_id, key, 1, moment)), later)
