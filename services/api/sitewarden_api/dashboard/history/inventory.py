"""Which scripts and form targets does a website have, and who has approved them?"""

from collections import Counter

from aiohttp import web

from sitewarden.crawldb.port.inventory import MAX_INVENTORY
from sitewarden_api.dashboard.history.addresses import relink
from sitewarden_api.dashboard.session import Notice
from sitewarden_api.dashboard.visit import Page, Visit
from sitewarden_api.history.inventory import (
    MAX_REASON,
    Approval,
    InventoryQuery,
    Revocation,
    decide,
    export_inventory,
)
from sitewarden_api.history.stock import inventory_of


class InventoryPageQuery(InventoryQuery):
    in_use: bool | None = True


async def inventory_page(visit: Visit) -> web.Response:
    website, query = await visit.website(), visit.query(InventoryPageQuery)
    items = await inventory_of(visit, website)
    in_use = [item for item in items if item.in_use]
    return await visit.show(
        "history/inventory.html",
        website=website,
        query=query,
        items=query.page_of(items),
        total=len(items),
        counts=Counter(item.status.value for item in in_use),
        third_parties=sum(item.party == "third" for item in in_use),
        has_scripts=any(item.kind == "script" for item in in_use),
        limit=MAX_INVENTORY,
        longest_reason=MAX_REASON,
        link=relink(visit),
    )


async def inventory_file(visit: Visit) -> web.Response:
    return (await export_inventory(visit)).response()


async def approve_item(visit: Visit) -> web.Response:
    await decide(visit, Approval(reason=visit.form.get("reason", ""), sha256=visit.form.get("sha256")))
    return visit.back(Notice(text="It is approved."))


async def revoke_item(visit: Visit) -> web.Response:
    await decide(visit, Revocation(reason=visit.form.get("reason", "")))
    return visit.back(Notice(text="The approval is revoked."))


PAGES = [
    Page("GET", "/websites/{id}/inventory", inventory_page),
    Page("GET", "/websites/{id}/inventory/export", inventory_file),
    Page("POST", "/websites/{id}/inventory/{item_id}/approve", approve_item),
    Page("POST", "/websites/{id}/inventory/{item_id}/revoke", revoke_item),
]
