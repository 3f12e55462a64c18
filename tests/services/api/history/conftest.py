import csv
import io

import pytest

from sitewarden.page_keys import page_key


class Watched:
    """A site that is really crawled, as website 1 of the API."""

    def __init__(self, api, crawling, site):
        self.api, self.crawling, self.site = api, crawling, site
        self.options = None

    async def check(self, pages=None, **options):
        self.site.pages |= pages or {}
        if self.options is None:
            await self.api("POST", "/websites", {"url": self.site.url(), "frequency": "manual", **options})
        self.options = (self.options or {}) | options
        return await self.crawling.check(self.site.url(), **self.options)

    def page(self, path="/"):
        return f"/websites/1/pages/{page_key(self.site.url(path))}"

    async def snapshots(self, path="/"):
        """Their ids, the oldest first."""
        return [each["id"] for each in (await self.api("GET", f"{self.page(path)}/snapshots"))["items"]][::-1]

    async def download(self, path):
        reply = await self.api.client.get(f"/api/v1{path}", headers={"Authorization": "Bearer admin-token"})
        assert reply.status == 200, await reply.text()
        return reply

    async def rows(self, path):
        return [*csv.DictReader(io.StringIO((await (await self.download(path)).read()).decode("utf-8-sig")))]


@pytest.fixture
def watched(api, crawling, site):
    return Watched(api, crawling, site)
