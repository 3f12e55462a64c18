"""What did crawling find, and what is left to do? Runs, frontier, leases, pages, snapshots and changes."""

from sitewarden.crawldb.port import CrawlDb

__all__ = ["CrawlDb"]
