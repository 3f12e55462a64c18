import asyncio
import shutil

import pytest

from sitewarden.audience import Audience
from sitewarden.crawldb.records import Body
from sitewarden.messages import PagesStored
from sitewarden.search import Index
from sitewarden_crawler import visitor
from sitewarden_indexer import Indexer, folder, follower, service
from sitewarden_indexer.register import Register
from tests.support.searching import Searching, numbered, page, paths
from tests.support.site import reply
from tests.support.waiting import running, until


async def test_it_follows_edits_and_removals_with_no_message_at_all(crawling_on_each, site, tmp_path, monkeypatch):
    monkeypatch.setattr(visitor, "GONE_CONFIRMED_AFTER", 0)
    with Searching(crawling_on_each, tmp_path) as searching:
        await searching.start()
        await searching.add(site, {"/a": page("Herring today."), "/b": page("Mackerel today.")})
        assert await searching.find("herring") == ["/a"]
        await searching.add(site, {"/a": page("Haddock today."), "/b": reply(404)})
        assert [await searching.find(word) for word in ("herring", "mackerel", "haddock")] == [[], [], ["/a"]]
        await searching.add(site, {"/b": page("Mackerel today.")})
        assert await searching.find("mackerel") == ["/b"]


async def test_an_unchanged_page_sends_no_message_and_moves_nothing(searching, site):
    await searching.add(site, {"/a": page("Herring.<!-- 1 -->")})
    edition, results = searching.folder.edition, await searching.search("herring")
    await searching.crawling.broker.subscribe(PagesStored, "news")
    await searching.add(site, {"/a": page("Herring.<!-- 2 -->")})
    assert await searching.crawling.transport.depth("news") == 0
    assert searching.folder.edition == edition
    assert await searching.search("herring") is results


async def test_the_service_reads_what_its_queue_names_without_waiting_for_a_sweep(searching, site, monkeypatch):
    monkeypatch.setattr(service, "SWEEP_SECONDS", 3600)
    crawling = searching.crawling
    assert (await searching.search("herring")).partial
    async with running(Indexer(crawling.db, crawling.broker, searching.folder).run):
        await until(lambda: searching.shard.filled)
        await searching.crawl(site, {"/a": page("Herring.")})
        assert await until(lambda: searching.find("herring")) == ["/a"]


@pytest.mark.parametrize(("owner", "step"), [(follower, "write"), (Register, "settle")], ids=["before", "after"])
async def test_a_crash_round_a_commit_leaves_nothing_wrong(searching, site, monkeypatch, owner, step):
    def crash(*arguments):
        raise OSError("the disk is full")

    await searching.add(site, {"/a": page("Herring today.")})
    with monkeypatch.context() as broken:
        broken.setattr(owner, step, crash)
        with pytest.raises(OSError, match="full"):
            await searching.add(site, {"/a": page("Haddock today.")})
    await searching.catch_up()
    assert (await searching.find("herring"), await searching.find("haddock"), searching.shard.pages) == ([], ["/a"], 2)


async def test_the_audit_drops_a_purged_website_and_finds_a_late_write(searching, sites, monkeypatch):
    await searching.add(sites(), {"/a": page("Herring.")})
    await searching.crawling.db.purge(1)
    monkeypatch.setattr(follower, "OVERLAP_SECONDS", -3600)
    await searching.add(sites(), {"/b": page("Herring too.")}, id=2)
    assert await searching.find("herring", websites=(2,)) == []
    monkeypatch.setattr(follower, "AUDIT_SECONDS", 0)
    await searching.catch_up()
    assert await searching.find("herring", websites=(1, 2)) == ["/b"]
    assert searching.folder.register().counts() == {2: 2}


@pytest.mark.parametrize(
    "mishap", ["another format", "words lost", "words damaged", "register lost", "register damaged"]
)
async def test_an_index_that_cannot_be_used_fills_itself_again(searching, site, monkeypatch, mishap):
    await searching.add(site, {"/a": page("Herring.")})
    searching.close()
    path = folder.path_of(searching.root)
    {
        "another format": lambda: monkeypatch.setattr(folder, "FORMAT", folder.FORMAT + 1),
        "words lost": lambda: shutil.rmtree(path / "words"),
        "words damaged": lambda: [file.write_bytes(b"junk") for file in path.glob("words/*.term")],
        "register lost": (path / "pages.db").unlink,
        "register damaged": lambda: (path / "pages.db").write_bytes(b"junk" * 5000),
    }[mishap]()
    await searching.start()
    await searching.catch_up()
    assert await searching.find("herring") == ["/a"]
    assert len(list(searching.root.iterdir())) == 1


async def test_every_page_can_be_found_all_through_a_rebuild(searching, site, monkeypatch):
    monkeypatch.setattr(follower, "PAGES_A_TURN", 3)
    await searching.add(site, numbered(12))
    edition, read, totals = searching.folder.edition, follower.READ._value.get(), set()
    rebuild, uncached = asyncio.create_task(searching.catch_up(rebuild=True)), Index(searching.shard, 0)
    while not rebuild.done():
        totals.add((await uncached.search("berth", Audience.of([1]))).total)
        await asyncio.sleep(0.001)
    await rebuild
    assert totals == {12} == {(await searching.search("berth")).total}
    assert follower.READ._value.get() - read == 13
    assert searching.folder.edition != edition


async def test_two_writers_on_one_folder_take_turns(searching, site, monkeypatch):
    monkeypatch.setattr(follower, "PAGES_A_TURN", 2)
    await searching.crawl(site, numbered(12))
    other, _ = await searching.open()
    await asyncio.gather(searching.catch_up(), searching.catch_up(other))
    assert searching.shard.pages == 13


async def test_a_page_that_cannot_be_read_holds_up_no_other(searching, site):
    await searching.crawl(site, {"/broken-page": page("Herring."), "/b": page("Haddock.")})
    db, broken = searching.crawling.db, await searching.crawling.page(site.url("/broken-page"))
    await db.snapshots.drop_bodies([broken.last_seen.body_id])
    await db.snapshots.add_bodies([Body(broken.last_seen.body_id, 1, b"not compressed")])
    await searching.catch_up()
    assert (await searching.find("haddock"), await searching.find("broken")) == (["/b"], ["/broken-page"])


async def test_shards_hold_each_page_once_with_the_links_and_copies_of_all(searching, site):
    copies = {f"/copy{n}": page("The very same.") for n in range(6)}
    links = [*((path, f"pontoon{path[1:]}") for path in numbered(12)), *((path, "more") for path in copies)]
    await searching.crawl(site, {"/": page("Start.", links=links), **numbered(12), **copies})
    indexes = []
    for number in range(3):
        part, shard = await searching.open(shard=number, shards=3)
        await searching.catch_up(part)
        indexes.append(Index(shard))

    async def in_all(query):
        return sorted([path for index in indexes for path in paths(await index.search(query, Audience.of([1]), 0, 50))])

    assert await in_all("berth") == sorted(numbered(12))
    assert await in_all('"very same"') == ["/copy0"]
    assert [await in_all(f"pontoon{n}") for n in range(12)] == [["/", f"/{n}"] for n in range(12)]


@pytest.mark.slow
async def test_beside_a_crawler_it_rests_while_pages_are_stored_and_finishes_afterwards(searching, site, monkeypatch):
    monkeypatch.setattr(follower, "PAGES_A_TURN", 2)
    monkeypatch.setattr(service, "REST_FOR_WORK", 1e9)
    monkeypatch.setattr(service, "CRAWLING_SECONDS", 2)
    crawling, stored = searching.crawling, PagesStored(website_id=1, keys=())
    async with running(Indexer(crawling.db, crawling.broker, searching.folder, yields=True).run):
        await until(lambda: searching.shard.filled)
        crawl = asyncio.create_task(searching.crawl(site, numbered(12)))
        while not crawl.done():
            await crawling.broker.publish(stored)
            await asyncio.sleep(0.05)
        assert searching.shard.pages < 13
        await until(lambda: searching.shard.pages == 13)
