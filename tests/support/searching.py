"""An index in the test's own process, over what a real crawler stores."""

from contextlib import ExitStack, closing

from sitewarden.audience import Audience
from sitewarden.search import Index
from sitewarden_indexer import Folder, Follower, Shard


def page(text, title="Harbour office", *, links=(), around=""):
    """`links` are pairs of a path and a text. `around` stands outside the content."""
    anchors = "".join(f'<li><a href="{path}">{label}</a></li>' for path, label in links)
    head = f"<!doctype html><meta charset=utf-8><title>{title}</title>"
    return f"{head}<body>{around}<main><p>{text}</p><ul>{anchors}</ul></main></body>"


def paths(results):
    return ["/" + hit.link.split("/", 3)[3] for hit in results.hits]


class Searching(ExitStack):
    def __init__(self, crawling, root):
        super().__init__()
        self.crawling, self.root = crawling, root

    async def open(self, root=None, shard=0, shards=1):
        folder = Folder(root or self.root, shard, shards)
        await folder.prepare()
        return folder, self.enter_context(closing(Shard(folder)))

    async def start(self):
        self.folder, self.shard = await self.open()
        self.index = Index(self.shard)
        return self

    async def crawl(self, site, pages=None, **options):
        """Without a start page, one is made that links to all the others. Nothing is indexed yet."""
        site.pages |= pages or {}
        if pages and "/" not in site.pages:
            site.pages["/"] = page("", "Start", links=[(path, "more") for path in pages])
        return await self.crawling.check(site.url(), **{"max_depth": 3, "concurrency": 1} | options)

    async def catch_up(self, folder=None, *, rebuild=False):
        async with Follower(self.crawling.db, folder or self.folder, cores=1) as follower:
            if rebuild:
                await follower.begin_rebuild()
            await follower.catch_up()

    async def add(self, site, pages=None, **options):
        await self.crawl(site, pages, **options)
        await self.catch_up()

    async def search(self, query, websites=(1,), public=(), **paging):
        return await self.index.search(query, Audience.of(websites, public), **paging)

    async def find(self, query, **options):
        return paths(await self.search(query, **options))


def numbered(how_many):
    """Pages that all have the word `berth`, and each a number of its own."""
    return {f"/{n}": page(f"Berth {n} {'is free ' * (n % 4)}", f"Quay {n}") for n in range(how_many)}
