"""How do the scripts and form targets that a run sees reach its website's inventory?"""

from collections.abc import Sequence
from http import HTTPStatus

from sitewarden.clock import utc_now
from sitewarden.crawldb.port.inventory import Inventory, Use
from sitewarden.crawldb.records import Page, RunRecord, State
from sitewarden.crawldb.records.inventory import Item, Stocked
from sitewarden_crawler.visit import Visit


class Stocktaking:
    """Works for one run, for the length of one slice. Pages share most of their items, so each is written once."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._written: set[str] = set()
        self._stocked: set[str] = set()
        self._confirmed: set[str] = set()
        """Ids, and each whole `Page.stock` of which all are confirmed."""

    async def write(self, run: RunRecord, visits: Sequence[Visit]) -> None:
        """Call it before the pages are stored, since it notes their items on them."""
        new = {item for visit in visits for item in visit.inventory} - self._written
        await self._inventory.add(run.website_id, run.crawl_run_id, new)
        self._written |= new
        if found := [stocked for visit in visits for stocked in self._take(visit)]:
            await self._inventory.stock(run.website_id, found)
        if dropped := [use for visit in visits if (use := _dropped(visit))]:
            await self._inventory.withdraw(run.website_id, dropped)
        if used := [use for visit in visits if (use := self._unconfirmed(visit))]:
            await self._inventory.confirm(run.website_id, used, utc_now())

    def _take(self, visit: Visit) -> list[Stocked]:
        if visit.stock is None:
            return []
        visit.change_page(stock=" ".join(found.id for found in visit.stock if not found.is_glimpsed))
        new, page, now = [found for found in visit.stock if found.id not in self._stocked], visit.page, utc_now()
        self._stocked.update(found.id for found in new)
        seen = {"page_key": page.key, "page_url": page.url, "first_seen_at": now, "last_seen_at": now}
        return [
            Stocked.model_validate({"item": Item(**found._asdict()), "in_use": not found.is_glimpsed, **seen})
            for found in new
        ]

    def _unconfirmed(self, visit: Visit) -> Use | None:
        page = visit.page
        if page.stock in self._confirmed or visit.entry.state not in (State.DONE, State.DUPLICATE):
            return None
        if not (held := _held(page)):
            return None
        new = held - self._confirmed
        self._confirmed |= {page.stock, *new}
        return Use(page.key, page.url, new) if new else None


def _held(page: Page) -> set[str]:
    """A page that is gone or redirects keeps its list, since it may come back with the same bytes."""
    is_served = page.last_seen and not page.removed and page.last_seen.status < HTTPStatus.MULTIPLE_CHOICES
    return set(page.stock.split()) if is_served else set()


def _dropped(visit: Visit) -> Use | None:
    page = visit.page
    lost = _held(visit.before) - _held(page) if page is not visit.before else None
    return Use(page.key, page.url, lost) if lost else None
