"""The crawler: it fetches politely, stores snapshots and emits changes."""

from sitewarden_crawler.service import Crawler, CrawlerConfig

__all__ = ["Crawler", "CrawlerConfig"]
