"""Which websites does a menu offer, when there may be ten thousand?"""

from sitewarden.websites import Website
from sitewarden_api.call import Call

MAX_CHOICES = 200


async def website_choices(call: Call, chosen: int | None) -> list[Website]:
    """The oldest, and the chosen one. A link on any of its changes leads to each of the others."""
    websites = await call.backend.catalog.websites.page(call.customer_id, 0, MAX_CHOICES)
    if chosen and all(website.id != chosen for website in websites):
        websites.append(await call.website(chosen))
    return sorted(websites, key=lambda website: (website.name or website.url.partition("://")[2]).casefold())
