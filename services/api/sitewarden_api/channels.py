"""The routes for channels and their deliveries."""

from pydantic import Field

from sitewarden.channels import Channel, ChannelInput, Delivery
from sitewarden.websites import Id
from sitewarden_api.call import Call, Route
from sitewarden_api.paging import Listing, Paging
from sitewarden_api.problems import not_found


class NewChannel(Channel):
    secret: str = Field(repr=False)


class DeliveryQuery(Paging):
    website_id: Id | None = None


async def create_channel(call: Call) -> NewChannel:
    """Add a channel. This reply is the only one that shows its signing secret."""
    channel = await call.backend.catalog.channels.add(call.customer_id, await call.body(ChannelInput))
    return NewChannel.model_validate(dict(channel))


async def list_channels(call: Call) -> Listing[Channel]:
    """List channels, oldest first."""
    paging = call.query(Paging)
    channels = await call.backend.catalog.channels.page(call.customer_id, paging.number or 0, paging.one_more)
    return paging.cut(channels, lambda channel: channel, lambda channel: channel.id)


async def delete_channel(call: Call) -> None:
    """Delete a channel with its deliveries, and take it off every website."""
    if not await call.backend.catalog.channels.delete(call.customer_id, call.number("channel")):
        raise not_found("channel")


async def list_deliveries(call: Call) -> Listing[Delivery]:
    """List deliveries, newest first."""
    query = call.query(DeliveryQuery)
    if query.website_id:
        await call.website(query.website_id)
    rows = await call.backend.catalog.deliveries.page(call.customer_id, query.website_id, query.number, query.one_more)
    return query.cut(rows, lambda row: row[1], lambda row: row[0])


ROUTES = [
    Route("POST", "/channels", create_channel, 201, body=ChannelInput),
    Route("GET", "/channels", list_channels, query=Paging),
    Route("DELETE", "/channels/{id}", delete_channel, 204),
    Route("GET", "/deliveries", list_deliveries, query=DeliveryQuery),
]
