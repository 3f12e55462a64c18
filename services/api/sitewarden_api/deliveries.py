"""The routes for deliveries."""

from sitewarden.deliveries import Delivery
from sitewarden.websites import Id
from sitewarden_api.call import Call, Route
from sitewarden_api.paging import Listing, Paging


class DeliveryQuery(Paging):
    website_id: Id | None = None


async def list_deliveries(call: Call) -> Listing[Delivery]:
    """List deliveries, newest first."""
    query = call.query(DeliveryQuery)
    if query.website_id:
        await call.website(query.website_id)
    rows = await call.backend.catalog.deliveries.page(call.customer_id, query.website_id, query.number, query.one_more)
    return query.cut(rows, lambda row: row[1], lambda row: row[0])


ROUTES = [Route("GET", "/deliveries", list_deliveries, query=DeliveryQuery)]
