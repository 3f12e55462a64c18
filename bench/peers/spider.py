"""How fast can Scrapy follow a site's links, storing nothing? Each line of input is a round's start URLs, in JSON."""

import json
import sys
import time
from functools import cache
from urllib.parse import urljoin

import frostwork
import uvloop
from lxml import etree
from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.linkextractors import LinkExtractor
from scrapy.settings import default_settings

SETTINGS = {
    "TWISTED_REACTOR_ENABLED": False,
    # By default it starts 100 tasks for the output of each response.
    "CONCURRENT_ITEMS": 1,
    "CONCURRENT_REQUESTS": 100,
    "CONCURRENT_REQUESTS_PER_DOMAIN": int(sys.argv[1]),
    "DOWNLOADER_MIDDLEWARES": dict.fromkeys(default_settings.DOWNLOADER_MIDDLEWARES_BASE),
    "SPIDER_MIDDLEWARES": dict.fromkeys(default_settings.SPIDER_MIDDLEWARES_BASE),
    "EXTENSIONS": dict.fromkeys(default_settings.EXTENSIONS_BASE),
    "STATS_CLASS": "scrapy.statscollectors.DummyStatsCollector",
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "LOG_LEVEL": "ERROR",
}
ANCHORS = frostwork.Page().field_all("hrefs", "a::attr(href)")


@cache
def parser(encoding):
    return etree.HTMLParser(encoding=encoding, collect_ids=False, remove_comments=True)


def from_tree(response):
    """Scrapy's own parser, without the selector around it, which decodes the page and keeps its tree alive."""
    return [anchor.get("href", "") for anchor in etree.fromstring(response.body, parser(response.encoding)).iter("a")]


def from_scan(response):
    return ANCHORS.extract(response.body).to_dict()["hrefs"]


hrefs = from_scan if sys.argv[2] == "scan" else from_tree


class Links(Spider):
    """It makes a Request only for a new URL, so it needs neither LinkExtractor nor the duplicate filter."""

    name = "links"

    async def start(self):
        self.seen, self.resolved = set(self.start_urls), set()
        for url in self.start_urls:
            yield Request(url, dont_filter=True)

    def parse(self, response):
        folder = response.url.rpartition("/")[0]
        origin = "/".join(response.url.split("/", 3)[:3]) + "/"
        for href in dict.fromkeys(href.partition("#")[0] for href in hrefs(response)):
            if not href or (folder, href) in self.resolved:
                continue
            self.resolved.add((folder, href))
            url = urljoin(response.url, href)
            if url.startswith(origin) and url not in self.seen:
                self.seen.add(url)
                yield Request(url, dont_filter=True)


class Usual(Links):
    """As Scrapy's manual has it: a LinkExtractor, and the default middleware."""

    extractor = LinkExtractor()

    def parse(self, response):
        origin = "/".join(response.url.split("/", 3)[:3]) + "/"
        for link in self.extractor.extract_links(response):
            if (url := link.url.partition("#")[0]).startswith(origin) and url not in self.seen:
                self.seen.add(url)
                yield Request(url, dont_filter=True)


async def main():
    is_usual = sys.argv[2] == "usual"
    kept = {name: value for name, value in SETTINGS.items() if not (is_usual and name.endswith("MIDDLEWARES"))}
    runner = AsyncCrawlerRunner(kept)
    for line in sys.stdin:
        await runner.crawl(Usual if is_usual else Links, start_urls=json.loads(line))
        print(time.time(), flush=True)


if __name__ == "__main__":
    uvloop.run(main())
