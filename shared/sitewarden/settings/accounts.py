"""What does the operator say about who may use the API, and how much?"""

from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode

from sitewarden.errors import InvalidInput
from sitewarden.settings.values import Networks


class AccountSettings(BaseSettings):
    trusted_proxies: Annotated[Networks, NoDecode] = ()
    sso_header: str | None = Field(None, pattern=r"^[A-Za-z0-9-]{1,100}$")
    sso_role: Literal["viewer", "editor", "administrator"] | None = None
    sso_customer: int = Field(1, ge=1, lt=2**63)
    sso_sign_out_url: str | None = Field(None, pattern=r"^(https?://|/)[!-~]{1,2000}$")
    api_rate: float = Field(1000, ge=0)
    anonymous_rate: float = Field(200, ge=0)
    audit_days: int = Field(365, ge=1, le=36_500)

    @field_validator("sso_header")
    @classmethod
    def _from_a_proxy(cls, header: str | None, info: ValidationInfo) -> str | None:
        proxies = info.data.get("trusted_proxies", ())
        if header and (not proxies or any(network.prefixlen == 0 for network in proxies)):
            raise InvalidInput("anyone could send it, so SITEWARDEN_TRUSTED_PROXIES must name your proxy's addresses")
        return header
