"""What does it take to get into a website, and how is that kept secret?"""

import re
from base64 import b64encode
from functools import lru_cache

import ada_url
from pydantic import Field

from sitewarden.errors import InvalidInput
from sitewarden.headers import CONTROL, MAX_VALUE_LENGTH, TOKEN
from sitewarden.steps import Steps
from sitewarden.urls import MAX_URL_LENGTH, server_of
from sitewarden.vault import Vault
from sitewarden.wire import Input, Model

MAX_COOKIES = 50
MAX_CA_BUNDLE_LENGTH = 500_000

_PEM_BLOCK = re.compile(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----", re.ASCII)


class BasicAuth(Input):
    username: str = Field(max_length=1000, pattern=r"^[^:\x00-\x1f\x7f]*$", repr=False)
    password: str = Field("", max_length=1000, repr=False)

    @property
    def header(self) -> str:
        return "Basic " + b64encode(f"{self.username}:{self.password}".encode(errors="surrogateescape")).decode()


class Access(Model):
    """As stored, and sealed as one value. `WebsiteInput` checks what a user gives."""

    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    cookies: dict[str, str] = Field(default_factory=dict, repr=False)
    basic_auth: BasicAuth | None = Field(None, repr=False)
    proxy: str | None = Field(None, repr=False)
    ca_bundle: str | None = Field(None, repr=False)
    steps: Steps = Field((), repr=False)

    def seal(self, vault: Vault) -> str:
        return vault.seal(self.model_dump(mode="json", exclude_defaults=True))

    @staticmethod
    @lru_cache(maxsize=256)
    def unseal(vault: Vault, sealed: str) -> "Access":
        """Raises WrongKey. Remembered, since every page of a run asks."""
        return Access.model_validate(vault.unseal(sealed))


def shares_credentials(start: str, url: str) -> bool:
    """Credentials go to the server that they were given for, and not in the clear if that is https."""
    return server_of(url) == server_of(start) and (url.startswith("https:") or start.startswith("http:"))


def check_cookies(cookies: dict[str, str]) -> dict[str, str]:
    if len(cookies) > MAX_COOKIES:
        raise InvalidInput(f"there are {len(cookies)} cookies; the limit is {MAX_COOKIES}")
    for number, (name, value) in enumerate(cookies.items(), 1):
        # A name that is not one may be a whole pasted cookie, so it is not repeated.
        if not TOKEN.fullmatch(name):
            raise InvalidInput(f"the name of cookie {number} is empty, too long, or holds a space or a separator")
        if CONTROL.search(value) or ";" in value:
            raise InvalidInput(f"the value of {name} holds a semicolon, line break or control character")
        if len(value) > MAX_VALUE_LENGTH:
            raise InvalidInput(f"the value of {name} is longer than {MAX_VALUE_LENGTH} characters")
    return cookies


def check_proxy(text: str) -> str:
    """The URL may hold a password, so no error repeats it."""
    if len(text) > MAX_URL_LENGTH:
        raise InvalidInput(f"the URL has {len(text)} characters; the limit is {MAX_URL_LENGTH}")
    try:
        url = ada_url.URL(text.strip())
    except ValueError:
        url = None
    if not url or url.protocol not in ("http:", "https:") or url.pathname != "/" or url.search or url.hash:
        raise InvalidInput("it must have the form http://host:port or https://host:port, perhaps with user:password@")
    return url.href.removesuffix("/")


def check_ca_bundle(text: str) -> str:
    """Only the certificates are kept, without the comments between them."""
    import ssl

    if len(text) > MAX_CA_BUNDLE_LENGTH:
        raise InvalidInput(f"it has {len(text):,} characters; the limit is {MAX_CA_BUNDLE_LENGTH:,}")
    if "PRIVATE KEY-----" in text:
        raise InvalidInput("it holds a private key; give only certificates")
    certificates = "".join(f"{block}\n" for block in _PEM_BLOCK.findall(text))
    if not certificates:
        raise InvalidInput("it holds no certificate; give PEM text, which starts with -----BEGIN CERTIFICATE-----")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificates)
    except ssl.SSLError:
        raise InvalidInput("one of its certificates is damaged") from None
    return certificates
