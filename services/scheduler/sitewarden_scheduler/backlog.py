"""How much work is waiting? The scheduler reports it, because it is up even when crawlers are scaled to none."""

from prometheus_client import Gauge

from sitewarden.broker import Broker
from sitewarden.catalog import Catalog
from sitewarden.clock import utc_now
from sitewarden.crawldb import CrawlDb

QUEUE_DEPTH = Gauge("sitewarden_queue_depth", "Messages that wait for a consumer", ["queue"])
FRONTIER_URLS = Gauge("sitewarden_frontier_urls", "URLs that wait to be fetched")
RUNNABLE_DOMAINS = Gauge("sitewarden_runnable_domains", "Domains with a URL that could be fetched now")
OLDEST_DUE = Gauge("sitewarden_oldest_due_seconds", "How long the most overdue website has waited for its run")


async def measure_backlog(catalog: Catalog, db: CrawlDb, broker: Broker) -> None:
    now = utc_now()
    oldest = await catalog.websites.oldest_due()
    OLDEST_DUE.set(max(0, (now - oldest).total_seconds()) if oldest else 0)
    backlog = await db.frontier.backlog(now.timestamp())
    FRONTIER_URLS.set(backlog.urls)
    RUNNABLE_DOMAINS.set(backlog.runnable_domains)
    for queue, depth in (await broker.depths()).items():
        QUEUE_DEPTH.labels(queue).set(depth)
