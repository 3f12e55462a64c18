"""What does a handler get, and how is a route declared?"""

from collections.abc import Awaitable, Callable
from dataclasses import KW_ONLY, dataclass
from typing import TypeVar, cast

from aiohttp import web
from pydantic import BaseModel

from sitewarden.admission import Admission
from sitewarden.alerts import Senders
from sitewarden.broker import Broker
from sitewarden.catalog import Catalog
from sitewarden.crawldb import CrawlDb
from sitewarden.vault import Vault
from sitewarden.websites import Website
from sitewarden_api.problems import not_found

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Backend:
    catalog: Catalog
    db: CrawlDb
    broker: Broker
    vault: Vault
    admin_token: str | None
    max_rate: float
    _: KW_ONLY
    public_url: str | None = None
    senders: Senders = cast(Senders, None)  # noqa: RUF009

    @property
    def admission(self) -> Admission:
        return Admission(self.db, self.broker, self.max_rate)


@dataclass(frozen=True, slots=True)
class Call:
    """One request from a caller whose token has been checked."""

    request: web.Request
    backend: Backend
    customer_id: int
    is_admin: bool

    async def body(self, model: type[M]) -> M:
        return model.model_validate_json(await self.request.read(), strict=True)

    def query(self, model: type[M]) -> M:
        return model.model_validate({name: value for name, value in self.request.query.items() if value})

    def number(self, what: str) -> int:
        """The id in the path."""
        text = self.request.match_info["id"]
        if not (text.isascii() and text.isdigit() and len(text) < 19):
            raise not_found(what)
        return int(text)

    async def website(self, website_id: int | None = None) -> Website:
        """The caller's website with that id, or with the one in the path."""
        website = await self.backend.catalog.websites.get(website_id or self.number("website"))
        if website is None or website.customer_id != self.customer_id:
            raise not_found("website")
        return website


Handler = Callable[[Call], Awaitable[BaseModel | None]]


@dataclass(frozen=True, slots=True)
class Route:
    """The handler's docstring and its return type describe the route in the OpenAPI document."""

    method: str
    path: str
    handler: Handler
    status: int = 200
    body: type[BaseModel] | None = None
    query: type[BaseModel] | None = None
