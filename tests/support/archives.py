"""WARC files as warcio reads them, and histories as a crawler leaves them."""

from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256
from io import BytesIO

import zstandard
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders

from sitewarden.archive.selection import Selection
from sitewarden.archive.warc import Warc
from sitewarden.clock import utc_now
from sitewarden.crawldb.port import ChangeFilter
from sitewarden.crawldb.records import SERVICES, Body, ChangeRecord, Page, Reply, Sighting, Snapshot
from sitewarden.ids import random_id
from tests.support.records import URL, a_change, a_run


@dataclass
class Record:
    type: str
    url: str | None
    fields: dict
    http: StatusAndHeaders | None
    content: bytes


def read_warc(data):
    """Fails on a digest that is wrong."""
    records = []
    for record in ArchiveIterator(BytesIO(data), check_digests="raise"):
        fields, content = dict(record.rec_headers.headers), record.content_stream().read()
        assert record.rec_headers.protocol == "WARC/1.1"
        assert record.digest_checker.passed or record.rec_type == "revisit"
        records.append(Record(record.rec_type, fields.get("WARC-Target-URI"), fields, record.http_headers, content))
    return records


def answers(data):
    return [record for record in read_warc(data) if record.type in ("response", "revisit", "resource")]


async def exported(db, website_ids=(1,), *, compressed=False, **selection):
    chunks = Warc(db, Selection(**selection), compressed=compressed).chunks(website_ids)
    return b"".join([chunk async for chunk in chunks])


def days_ago(days):
    return utc_now() - timedelta(days=days)


class History:
    def __init__(self, db, website_id=1):
        self.db, self.website_id = db, website_id
        self.body_ids, self.keys = set(), set()

    async def run(self, when, closed=True):
        status = "succeeded" if closed else "running"
        await self.db.runs.add(run := a_run(website_id=self.website_id, queued_at=when, closed=closed, status=status))
        return run.crawl_run_id

    async def body(self, content):
        self.body_ids.add(body_id := f"{self.website_id}:{sha256(content).hexdigest()}")
        await self.db.snapshots.add_bodies([Body(body_id, self.website_id, zstandard.compress(content))])
        return body_id

    async def page(self, key):
        found = await self.db.pages.get_many(self.website_id, [key])
        return found.get(key) or Page(website_id=self.website_id, key=key, url=URL + key)

    async def edit(self, key, content, when, *, run="gone", change=True, screenshot=None, baseline_stays=False):
        """A snapshot, with a change unless it is the page's first."""
        page, body_id = await self.page(key), await self.body(content)
        stored = {"body_id": body_id, "body_digest": body_id.partition(":")[2], "size": len(content)}
        reply = Reply(**stored, url=page.url, status=200, headers=(), date=when)
        snapshot = Snapshot(
            id=random_id(),
            website_id=self.website_id,
            page_key=key,
            page_version=page.version + 1,
            crawl_run_id=run,
            taken_at=when,
            reply=reply,
            follows=page.snapshot_id,
            screenshot_id=screenshot and await self.body(screenshot),
        )
        await self.db.snapshots.add([snapshot])
        if change and page.snapshot_id:
            await self.change(key, when, run=run, before=page.snapshot_id, after=snapshot.id)
        moved = {"version": page.version + 1, "snapshot_id": snapshot.id, "last_seen": reply}
        moved |= {} if baseline_stays else {"baseline": reply}
        await self.db.pages.swap_many([page.model_copy(update=moved)])
        self.keys.add(key)
        return snapshot

    async def change(self, key, when, *, run="gone", before=None, after=None, severity="low", published=True):
        ours = {"website_id": self.website_id, "crawl_run_id": run}
        change = a_change(ChangeRecord, **ours, customer_id=1, pool=SERVICES, detected_at=when, severity=severity)
        sides = {"page_key": key, "url": URL + key, "before": before, "after": after}
        await self.db.changes.add_sightings([Sighting(id=random_id(), change_id=change.id, **ours, **sides)])
        await self.db.changes.add([change])
        await self.db.changes.mark_published([change.id] if published else [])
        return change

    async def snapshots(self, key):
        """Oldest first."""
        return (await self.db.snapshots.history(self.website_id, key, 1000))[::-1]

    async def contents(self, key):
        ids = [snapshot.reply.body_id for snapshot in await self.snapshots(key)]
        bodies = await self.db.snapshots.bodies(ids)
        return [zstandard.decompress(bodies[body_id]) for body_id in ids]

    async def bodies(self):
        return {zstandard.decompress(body) for body in (await self.db.snapshots.bodies(self.body_ids)).values()}

    async def changes(self):
        return await self.db.changes.page(ChangeFilter(1, self.website_id), None, 1000)

    async def runs(self):
        return [run.crawl_run_id for run in await self.db.runs.page(self.website_id, None, 1000)][::-1]
