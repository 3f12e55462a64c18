"""How are stored credentials kept from whoever can read the stores?"""

import json
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sitewarden.errors import SitewardenError

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


class WrongKey(SitewardenError):
    pass


class Vault:
    def __init__(self, secret_key: str) -> None:
        self._secret_key = secret_key

    @cached_property
    def _fernet(self) -> "Fernet":
        from cryptography.fernet import Fernet
        from cryptography.hazmat.primitives.hashes import SHA256
        from cryptography.hazmat.primitives.kdf.hkdf import HKDF

        key = HKDF(SHA256(), length=32, salt=None, info=b"sitewarden vault 1").derive(self._secret_key.encode())
        return Fernet(urlsafe_b64encode(key))

    def seal(self, values: Mapping[str, object]) -> str:
        return self._fernet.encrypt(json.dumps(values).encode()).decode() if values else ""

    def unseal(self, sealed: str) -> dict[str, Any]:
        if not sealed:
            return {}
        from cryptography.fernet import InvalidToken

        try:
            values: dict[str, Any] = json.loads(self._fernet.decrypt(sealed))
        except InvalidToken:
            raise WrongKey("stored credentials were encrypted with another SITEWARDEN_SECRET_KEY") from None
        return values
