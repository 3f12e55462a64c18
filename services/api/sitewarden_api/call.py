"""What does a handler get?"""

import re
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from hmac import compare_digest
from typing import TypeVar

from aiohttp import web
from pydantic import BaseModel

from sitewarden.admission import Admission
from sitewarden.alerts import Senders
from sitewarden.broker import Broker
from sitewarden.catalog import Catalog
from sitewarden.catalog.customers import DEFAULT_CUSTOMER, token_digest
from sitewarden.catalog.feeds import Feeds
from sitewarden.crawldb import CrawlDb
from sitewarden.search import Index
from sitewarden.settings import Settings
from sitewarden.vault import Vault
from sitewarden.websites import Website
from sitewarden_api.links import base_url
from sitewarden_api.problems import not_found

M = TypeVar("M", bound=BaseModel)

RECORD_ID = r"^[0-9a-f]{32}$"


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
    senders: Senders
    settings: Settings = field(default_factory=Settings)
    index: Index | None = None

    @property
    def admission(self) -> Admission:
        return Admission(self.db, self.broker, self.max_rate)

    @property
    def feeds(self) -> Feeds:
        return Feeds(self.catalog.engine)


@dataclass(frozen=True, slots=True)
class Call:
    """One request from a caller whose token has been checked."""

    request: web.Request
    backend: Backend
    customer_id: int
    is_admin: bool

    @property
    def base_url(self) -> str:
        return base_url(self.request, self.backend.public_url)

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

    def record_id(self, what: str) -> str:
        """The id in the path, of something in the crawl database."""
        if not re.fullmatch(RECORD_ID, text := self.request.match_info["id"]):
            raise not_found(what)
        return text

    async def websites(self, website_ids: Iterable[int | None]) -> dict[int, Website]:
        """Those that exist and are the caller's."""
        found = [await self.backend.catalog.websites.get(number) for number in set(website_ids) if number]
        return {website.id: website for website in found if website and website.customer_id == self.customer_id}

    async def website(self, website_id: int | None = None) -> Website:
        """The caller's website with that id, or with the one in the path."""
        for website in (await self.websites([website_id or self.number("website")])).values():
            return website
        raise not_found("website")


async def identify(backend: Backend, request: web.Request, token: str) -> Call | None:
    if backend.admin_token and compare_digest(token_digest(token), token_digest(backend.admin_token)):
        return Call(request, backend, DEFAULT_CUSTOMER, is_admin=True)
    owner = await backend.catalog.customers.owner_of(token)
    return Call(request, backend, owner, is_admin=False) if owner else None
