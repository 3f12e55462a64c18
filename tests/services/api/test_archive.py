import aiohttp
import pytest

from sitewarden.archive import warc
from sitewarden.crawldb.records import Body
from sitewarden.settings import Settings
from tests.support.archives import History, answers, days_ago
from tests.support.records import URL
from tests.support.site import html


@pytest.fixture
async def snapshots(api):
    """In the order of an export."""
    await api("POST", "/websites", {"url": URL, "frequency": "manual", "retention": {"maxRuns": 5}})
    for content, age in ((b"old", 9), (b"new", 1)):
        await History(api.backend.db).edit("a", content, days_ago(age))
    return await api.backend.db.archive.by_body(1, None, 2)


async def download(api, **query):
    headers = {"Authorization": "Bearer admin-token"}
    async with api.client.get("/api/v1/websites/1/warc", params=query, headers=headers) as reply:
        assert reply.status == 200
        return reply.headers, await reply.read()


async def test_a_websites_warc_is_downloaded(api, snapshots):
    headers, data = await download(api)
    assert (headers["Content-Disposition"], data[:2]) == ('attachment; filename="website-1.warc.gz"', b"\x1f\x8b")
    assert {record.content for record in answers(data)} == {b"old", b"new"}
    headers, data = await download(api, gzip="false", latest="true", until=f"{days_ago(5):%F}")
    assert (headers["Content-Type"], data[:8]) == ("application/warc", b"WARC/1.1")
    assert [record.content for record in answers(data)] == [b"old"]
    assert len(answers((await download(api, since="0001-01-01T00:00+23:00", until="9999-12-31"))[1])) == 2
    await api("GET", "/websites/1/warc?since=May", expect=422)
    stranger = (await api("POST", "/customers", {"name": "Another"}))["token"]
    for path in ("warc", "retention"):
        await api("GET", f"/websites/1/{path}", token=stranger, expect=404)


async def test_a_download_that_fails_never_looks_complete(api, snapshots, monkeypatch):
    monkeypatch.setattr(warc, "SNAPSHOTS_AT_ONCE", 1)
    first, second = (Body(snapshot.reply.body_id, 1, b"", "in/a-bucket") for snapshot in snapshots)
    await api.backend.db.snapshots.add_bodies([second])
    with pytest.raises(aiohttp.ClientPayloadError):
        await download(api)
    await api.backend.db.snapshots.add_bodies([first])
    assert "SITEWARDEN_S3_URL is not set" in (await api("GET", "/websites/1/warc", expect=503))["detail"]


async def test_the_limits_that_hold_are_the_websites_over_the_operators(replica, snapshots):
    api = await replica(settings=Settings(retention_max_days=30, retention_max_runs=100))
    limits = {"max_days": 30, "max_snapshots": 0, "max_changes": 0, "max_runs": 5}
    assert await api("GET", "/websites/1/retention") == limits
    for wrong in ({"max_days": -1}, {"max_age": 3}):
        await api("PATCH", "/websites/1", {"retention": wrong}, expect=422)


async def test_assets_are_not_listed_as_pages(api, crawling, site):
    await api("POST", "/websites", {"url": site.url(), "frequency": "manual"})
    site.pages |= {"/": html("<img src=a.png>"), "/a.png": b"picture"}
    await crawling.check(site.url(), archive=True)
    assert len(answers((await download(api))[1])) == 2
    assert [page["url"] for page in (await api("GET", "/websites/1/pages"))["items"]] == [site.url()]
