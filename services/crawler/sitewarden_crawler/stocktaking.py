"""How do the scripts and form targets that a run sees reach its website's inventory?"""

from collections.abc import Sequence

from sitewarden.crawldb.port import Inventory
from sitewarden.crawldb.records import RunRecord
from sitewarden_crawler.visit import Visit


class Stocktaking:
    """Works for one run, for the length of one slice."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._written: set[str] = set()

    async def write(self, run: RunRecord, visits: Sequence[Visit]) -> None:
        new = {item for visit in visits for item in visit.inventory} - self._written
        await self._inventory.add(run.website_id, run.crawl_run_id, new)
        self._written |= new
