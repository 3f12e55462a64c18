"""What can be said about a website, and within which limits?"""

from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from sitewarden.access import Access, BasicAuth, check_ca_bundle, check_cookies, check_proxy
from sitewarden.detect import Rules, check_rules
from sitewarden.errors import InvalidInput
from sitewarden.headers import check_headers
from sitewarden.mining.rules import Extraction, StoredExtraction
from sitewarden.preferences import Preferences
from sitewarden.retention import Retention
from sitewarden.schedule import check_frequency, check_timezone
from sitewarden.scope import MAX_SEEDS, Scope, check_patterns, check_seeds
from sitewarden.steps import Steps
from sitewarden.tags import Tags
from sitewarden.urls import parse_url
from sitewarden.wire import Input, Model

MAX_DEPTH = 100

Id = Annotated[int, Field(ge=1, lt=2**63)]
Depth = Annotated[int, Field(ge=0, le=MAX_DEPTH)]
Url = Annotated[str, AfterValidator(parse_url)]


class CrawlOptions(Model):
    """The settings that a crawler needs."""

    url: str
    max_depth: Depth = 0
    max_pages: int = Field(1000, ge=1, le=100_000_000)
    rate: float = Field(2, ge=0.01, le=1_000_000)
    concurrency: int = Field(2, ge=1, le=100)
    timeout: float = Field(10, gt=0, le=300)
    retries: int = Field(5, ge=0, le=10)
    ignore: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    alert_when: tuple[str, ...] = ()
    mute: tuple[str, ...] = ()
    """What differs here is recorded as noise. It is still searched for tampering."""
    matters: tuple[str, ...] = ()
    """What differs here always alerts."""
    watch_scripts: bool = False
    sitemap: bool = False
    render: bool = False
    seeds: tuple[str, ...] = ()
    """Further start URLs."""
    scope: Scope = "site"
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    archive: bool = False
    """It also keeps the stylesheets, images and scripts that its pages need."""
    retention: Retention = Field(default_factory=Retention)

    @property
    def has_many_pages(self) -> bool:
        return bool(self.max_depth or self.sitemap or self.seeds)

    @property
    def rules(self) -> Rules:
        return Rules(self.ignore, self.only, self.alert_when, self.mute, self.matters)


class Subscription(Preferences):
    channel_id: Id


class WebsiteSettings(CrawlOptions):
    """As stored. They are not checked again when read, so a stricter release still opens them."""

    name: str = ""
    tags: tuple[str, ...] = ()
    extract: StoredExtraction = Field(default_factory=dict)
    frequency: str = "1h"
    timezone: str = "UTC"
    notify: tuple[Subscription, ...] = ()
    public_search: bool = False
    enabled: bool = True


class WebsiteInput(WebsiteSettings, Input):
    """As a user gives them."""

    url: Url
    name: str = Field("", max_length=20_000)
    tags: Tags = ()
    extract: Extraction = Field(default_factory=dict)
    frequency: Annotated[str, Field(max_length=200), AfterValidator(check_frequency)] = "1h"
    timezone: Annotated[str, Field(max_length=100), AfterValidator(check_timezone)] = "UTC"
    headers: Annotated[dict[str, str], AfterValidator(check_headers)] = Field(default_factory=dict, repr=False)
    cookies: Annotated[dict[str, str], AfterValidator(check_cookies)] = Field(default_factory=dict, repr=False)
    basic_auth: BasicAuth | None = Field(None, repr=False)
    proxy: Annotated[str, AfterValidator(check_proxy)] | None = Field(None, repr=False)
    ca_bundle: Annotated[str, AfterValidator(check_ca_bundle)] | None = Field(None, repr=False)
    seeds: Annotated[tuple[Url, ...], Field(max_length=MAX_SEEDS), AfterValidator(check_seeds)] = ()
    include: Annotated[tuple[str, ...], AfterValidator(check_patterns)] = ()
    exclude: Annotated[tuple[str, ...], AfterValidator(check_patterns)] = ()
    steps: Steps = Field((), repr=False)
    notify: tuple[Subscription, ...] = Field((), max_length=50)

    @property
    def access(self) -> Access:
        return Access(**{name: getattr(self, name) for name in Access.model_fields})

    @field_validator("ignore", "only", "alert_when", "mute", "matters")
    @classmethod
    def _usable_rules(cls, rules: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        check_rules(Rules(**{str(info.field_name): rules}))
        return rules

    @field_validator("steps")
    @classmethod
    def _in_a_browser(cls, steps: Steps, info: ValidationInfo) -> Steps:
        if steps and info.data.get("render") is False:
            raise InvalidInput("they are taken in a browser, so they need `render`")
        return steps

    @field_validator("basic_auth")
    @classmethod
    def _one_login(cls, login: BasicAuth | None, info: ValidationInfo) -> BasicAuth | None:
        if login and "authorization" in map(str.lower, info.data.get("headers", ())):
            raise InvalidInput("an Authorization header is given too; keep one of the two")
        return login

    @field_validator("notify")
    @classmethod
    def _each_channel_once(cls, notify: tuple[Subscription, ...]) -> tuple[Subscription, ...]:
        if len({subscription.channel_id for subscription in notify}) < len(notify):
            raise InvalidInput("a channel is listed twice")
        return notify


class Website(WebsiteSettings):
    id: int
    customer_id: int
    created_at: datetime
    next_run_at: datetime | None = None
    sealed_access: str = Field("", repr=False, exclude=True)
