"""How does a question travel to an indexer, and its answer back?"""

import hmac
from hashlib import sha256

from pydantic import TypeAdapter

from sitewarden.audience import Audience
from sitewarden.search.shards import Answer, Ask

FIND = "/index/find"
REBUILD = "/index/rebuild"
UNKNOWN_AUDIENCE = 409
"""An audience can be long, so it goes by its name until an indexer answers with this."""

QUESTION = TypeAdapter(tuple[Ask, str, Audience | None])
"""With the audience's name, and perhaps the audience."""
ANSWER = TypeAdapter(Answer)


def authorization(secret_key: str) -> str:
    """An indexer shows any customer's pages, so it answers only those who have the installation's key."""
    return f"Bearer {hmac.new(secret_key.encode(), b'sitewarden index 1', sha256).hexdigest()}"
