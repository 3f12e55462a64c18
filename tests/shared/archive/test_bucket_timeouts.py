import asyncio
from datetime import timedelta

import pytest

from sitewarden.archive import bucket
from sitewarden.crawldb.port.snapshots import BucketUnavailable
from tests.support.site import reply


async def test_a_slow_upload_is_waited_for_and_a_silent_download_is_not(site, monkeypatch):
    async def slow(request):
        await asyncio.sleep(0.2 if request.method == "PUT" else 60)
        return await reply(etag='"a"')(request)

    monkeypatch.setattr(bucket, "LONGEST_SILENCE", timedelta(milliseconds=50))
    site.pages["/bucket/a"] = slow
    store = bucket.S3Bucket(site.url("/bucket"), "key", "secret", "us-east-1", min_bytes=1)
    await store.put("a", b"body")
    with pytest.raises(BucketUnavailable, match="it does not answer"):
        await store.get("a")
