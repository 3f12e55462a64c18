"""Which pages say nearly the same? Those whose signatures share a band are compared, and likeness is passed on."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterable, Iterable, Iterator

from sitewarden.crawldb.records import Page
from sitewarden.detect import likeness
from sitewarden.mining.jobs.engine import Engine
from sitewarden.mining.jobs.shuffle import joined, map_reduce
from sitewarden.wire import Model

MAX_COMPARISONS = 200
"""Of one signature within one band, so that the work stays linear."""

_Signed = tuple[str, str]
"""A page's signature and its URL."""


class Cluster(Model):
    urls: list[str]


class ClustersReport(Model):
    pages: int
    """Those with text, without the duplicates that the crawl has merged."""
    clusters: list[Cluster]
    """The largest first."""


def _banded(page: _Signed) -> Iterator[tuple[str, _Signed]]:
    return ((band, page) for band in likeness.bands(page[0]))


def _alike(bands: Iterable[set[_Signed]]) -> list[list[str]]:
    groups = []
    for pages in bands:
        urls = defaultdict(list)
        for signature, url in sorted(pages):
            urls[signature].append(url)
        groups += [same for same in urls.values() if len(same) > 1]
        signatures = list(urls)
        for at, signature in enumerate(signatures):
            earlier = signatures[max(0, at - MAX_COMPARISONS) : at]
            if near := [urls[other][0] for other in earlier if likeness.alike(signature, other)]:
                groups.append([urls[signature][0], *near])
    return joined(groups)


async def find_clusters(engine: Engine, pages: AsyncIterable[list[Page]]) -> ClustersReport:
    count = 0

    async def signed() -> AsyncIterable[list[_Signed]]:
        nonlocal count
        async for some in pages:
            found = [(page.signature, page.url) for page in some if page.signature and not page.duplicate_of]
            count += len(found)
            yield found

    parts = await map_reduce(engine, signed(), _banded, _alike)
    clusters = await asyncio.to_thread(joined, (group for part in parts for group in part))
    return ClustersReport(pages=count, clusters=[Cluster(urls=urls) for urls in clusters if len(urls) > 1])
