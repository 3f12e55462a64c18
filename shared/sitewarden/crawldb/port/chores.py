"""What must a crawl database do with the chores of one kind? A website has one at most. Times are Unix seconds."""

from collections.abc import Collection
from typing import Protocol

from sitewarden.crawldb.records.chores import Chore


class Chores(Protocol):
    async def ask(self, website_ids: Collection[int], now: float) -> None:
        """A chore that is there already starts over, when its time comes."""

    async def claim(self, now: float, until: float, website_id: int | None = None) -> Chore | None:
        """One whose time has come, of that website or of any. It is due again at `until`."""

    async def put_off(self, chore: Chore, due: float) -> None:
        """Keep how far it got, unless it has been asked for anew."""

    async def finish(self, chore: Chore) -> None:
        """It is due at once if it has been asked for anew."""
