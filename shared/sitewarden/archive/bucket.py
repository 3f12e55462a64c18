"""How is an S3-compatible bucket reached?"""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from obstore.exceptions import BaseError
from obstore.store import S3Store

from sitewarden.crawldb.port.snapshots import Bucket, BucketUnavailable
from sitewarden.runtime.health import Store

if TYPE_CHECKING:
    from obstore.store import ClientConfig

LONGEST_SILENCE = timedelta(seconds=10)

_CODE = re.compile(r"<Code>(\w{1,60})</Code>")
_STATUS = re.compile(r"status code: (\d{3})")


class S3Bucket(Bucket, Store):
    def __init__(self, url: str, access_key: str, secret_key: str, region: str, min_bytes: int) -> None:
        """The keys are always given, or the library would ask the machine's metadata service for some."""
        self.min_bytes = min_bytes
        self._url = url
        parts = urlsplit(url)
        name, _, prefix = parts.path.strip("/").partition("/")
        connect = partial(
            S3Store,
            name,
            prefix=prefix or None,
            endpoint=f"{parts.scheme}://{parts.netloc}",
            virtual_hosted_style_request=False,
            access_key_id=access_key,
            secret_access_key=secret_key,
            region=region,
            # By default it tries for three minutes, while a crawler's batch waits.
            retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=5)},
        )
        options: ClientConfig = {"allow_http": True, "connect_timeout": "2s", "timeout": "120s"}
        self._store = connect(client_options={**options, "read_timeout": LONGEST_SILENCE})
        # The wait for a reply starts with the request, so it would cut a slow upload short.
        self._uploads = connect(client_options=options)

    @contextmanager
    def _told_plainly(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            code, status = _CODE.search(str(error)), _STATUS.search(str(error))
            cause = f"it answers {code[1]}" if code else f"it answers {status[1]}" if status else "it does not answer"
            raise BucketUnavailable(f"the object storage at {self._url} cannot be used: {cause}") from None

    async def put(self, name: str, content: bytes) -> None:
        with self._told_plainly():
            # The parts of an upload that was cut short would stay, unseen.
            await self._uploads.put_async(name, content, use_multipart=False)

    async def get(self, name: str) -> bytes | None:
        with self._told_plainly():
            try:
                return (await (await self._store.get_async(name)).bytes_async()).to_bytes()
            except FileNotFoundError as error:
                if "NoSuchKey" in _CODE.findall(str(error)):
                    return None
                raise

    async def delete(self, names: Collection[str]) -> None:
        with self._told_plainly():
            await self._store.delete_async(list(names))

    async def ping(self) -> None:
        with self._told_plainly():
            await self._store.list_with_delimiter_async("ping")

    async def migrate(self) -> None:
        await self.ping()

    async def close(self) -> None:
        pass
