"""What does the operator configure, through the environment?"""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import NoDecode, SettingsConfigDict

from sitewarden.errors import InvalidInput
from sitewarden.mailboxes import parse_mailbox
from sitewarden.settings.accounts import AccountSettings
from sitewarden.settings.search import SearchSettings
from sitewarden.settings.storage import StorageSettings
from sitewarden.settings.values import Networks, server_parts
from sitewarden.wire import causes

PREFIX = "SITEWARDEN_"

_SCHEMES = {"broker_url": ("amqp", "amqps"), "mysql_url": ("mysql",), "mongo_url": ("mongodb", "mongodb+srv")}
SMTP_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}


Lower = BeforeValidator(str.lower)


class Settings(AccountSettings, SearchSettings, StorageSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False)

    data: Path = Field(default_factory=lambda: user_data_path("sitewarden"))
    broker_url: SecretStr | None = None
    mysql_url: SecretStr | None = None
    mongo_url: SecretStr | None = None
    admin_token: SecretStr | None = None
    secret_key: SecretStr | None = None
    allow_networks: Annotated[Networks, NoDecode] = ()
    notify_allow_networks: Annotated[Networks | None, NoDecode] = None
    public_url: str | None = None
    smtp_url: SecretStr | None = None
    mail_from: str | None = None
    llm_url: str | None = None
    llm_model: str = ""
    llm_api_key: SecretStr | None = None
    llm_timeout: float = Field(10, gt=0, le=120)
    llm_daily_calls: int = Field(500, ge=0)
    max_rate: float = Field(50, ge=0.01)
    max_body_bytes: int = Field(20_000_000, ge=1, le=1_000_000_000)
    crawler_domains: int = Field(100, ge=1, le=2000)
    cores: int | None = Field(None, ge=1, le=256)
    browser: str | None = None
    render_pages: int = Field(4, ge=1, le=100)
    log_level: Annotated[Literal["debug", "info", "warning", "error"], Lower] = "info"
    log_format: Annotated[Literal["auto", "json", "text"], Lower] = "auto"

    @field_validator("secret_key")
    @classmethod
    def _long_enough(cls, key: SecretStr | None) -> SecretStr | None:
        if key is not None and len(key) < 32:
            raise InvalidInput(f"it has {len(key)} characters, and needs 32 or more")
        return key

    @field_validator(*_SCHEMES)
    @classmethod
    def _server_url(cls, url: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if url is None:
            return None
        schemes = _SCHEMES[str(info.field_name)]
        try:
            parts = urlsplit(url.get_secret_value())
            # A MongoDB URL may list several servers, which its driver checks.
            well_formed = bool(parts.hostname) and ("," in parts.netloc or parts.port != 0)
        except ValueError:
            well_formed = False
        if not well_formed or parts.scheme not in schemes:
            raise InvalidInput(f"it must have the form {schemes[0]}://user:password@host:port/name")
        if parts.scheme == "mysql" and not parts.path.strip("/"):
            raise InvalidInput("it names no database; end it with one, as in mysql://host/sitewarden")
        return url

    @field_validator("public_url", "llm_url")
    @classmethod
    def _base_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = server_parts(url)
        if not parts or parts.scheme not in ("http", "https") or "@" in parts.netloc or " " in url:
            raise InvalidInput("it must have the form https://host:port/path, without a password or a query")
        return url.rstrip("/")

    @field_validator("smtp_url")
    @classmethod
    def _mail_server(cls, url: SecretStr | None) -> SecretStr | None:
        if url is None:
            return None
        parts = server_parts(url.get_secret_value())
        if not parts or parts.scheme not in SMTP_PORTS or parts.path.strip("/"):
            raise InvalidInput(
                "it must be smtp://host:port, smtp+starttls://user:password@host:port or smtps://…, "
                "with any / ? or # in the password percent-encoded"
            )
        return url

    @field_validator("mail_from")
    @classmethod
    def _sender(cls, sender: str | None) -> str | None:
        if sender is not None:
            parse_mailbox(sender)
        return sender

    def require(self, name: str) -> str:
        value: SecretStr | None = getattr(self, name)
        if value is None:
            raise InvalidInput(f"{PREFIX}{name.upper()} is not set, and a service needs it; `serve` does not")
        return value.get_secret_value()


def load_settings(data: Path | None = None) -> Settings:
    try:
        return Settings(data=data) if data else Settings()
    except ValidationError as error:
        problems = (f"{PREFIX}{name.partition('.')[0].upper()}: {cause}" for name, cause in causes(error))
        raise InvalidInput("; ".join(problems)) from None
