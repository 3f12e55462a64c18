"""What must a crawl database do so that an index can follow it, and be found?"""

from typing import Protocol

from sitewarden.crawldb.records.search import Listed, Replica


class Search(Protocol):
    async def listed(self, after: Listed, limit: int) -> list[Listed]:
        """The pages of all websites that have a `listed_at`, in order. Each is there once, at its latest time."""

    async def report(self, replica: Replica) -> None:
        """It takes the place of the last report from that URL."""

    async def withdraw(self, url: str) -> None: ...

    async def replicas(self) -> list[Replica]: ...
