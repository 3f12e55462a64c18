"""What does the operator say about the index?"""

from pydantic import Field, ValidationInfo, field_validator
from pydantic_settings import BaseSettings

from sitewarden.errors import InvalidInput
from sitewarden.settings.values import server_parts


class SearchSettings(BaseSettings):
    search: bool = True
    """Whether `serve` keeps an index."""
    index_shards: int = Field(1, ge=1, le=256)
    index_shard: int = Field(0, ge=0)
    indexer_url: str | None = None
    search_cache_mb: int = Field(32, ge=0, le=100_000)

    @field_validator("index_shard")
    @classmethod
    def _one_of_the_shards(cls, shard: int, info: ValidationInfo) -> int:
        if shard >= (shards := info.data.get("index_shards", shard + 1)):
            raise InvalidInput(f"it is {shard}, but shards count from 0 and SITEWARDEN_INDEX_SHARDS is {shards}")
        return shard

    @field_validator("indexer_url")
    @classmethod
    def _own_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = server_parts(url)
        if not parts or parts.scheme not in ("http", "https") or "@" in parts.netloc:
            raise InvalidInput("it must have the form http://host:port")
        return url.rstrip("/")
