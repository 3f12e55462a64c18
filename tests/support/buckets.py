"""A real S3 server."""

import pytest
from obstore.store import S3Store

from sitewarden.archive.bucket import S3Bucket
from sitewarden.ids import random_id
from tools import object_storage
from tools.object_storage import BUCKET, KEY, SECRET


class Prefix:
    """A part of the bucket for one test."""

    def __init__(self, server):
        self.server, prefix = server, random_id()
        self.url = f"{server.endpoint}/{BUCKET}/{prefix}"
        keys = {"access_key_id": KEY, "secret_access_key": SECRET}
        self.store = S3Store(
            BUCKET, prefix=prefix, endpoint=server.endpoint, client_options={"allow_http": True}, **keys
        )
        given = {"URL": self.url, "ACCESS_KEY": KEY, "SECRET_KEY": SECRET, "MIN_BYTES": "1000"}
        self.settings = {f"SITEWARDEN_S3_{name}": value for name, value in given.items()}

    def bucket(self, url=None, secret=SECRET):
        return S3Bucket(url or self.url, KEY, secret, "us-east-1", min_bytes=1000)

    @property
    def objects(self):
        return [found["path"] for found in self.store.list().collect()]


@pytest.fixture(scope="module")
def s3_server(tmp_path_factory):
    object_storage.install()
    yield (server := object_storage.ObjectStorage(tmp_path_factory.mktemp("s3")))
    server.stop()


@pytest.fixture
def s3(s3_server):
    s3_server.start()
    return Prefix(s3_server)
