"""What the crawl database must do to list pages and keep the stock, on SQLite and on MongoDB."""

from datetime import UTC, datetime, timedelta

from sitewarden.crawldb.port.inventory import MAX_DECISIONS, Use
from sitewarden.crawldb.port.pages import PageFilter
from sitewarden.crawldb.records import Kind, Page, Reply
from sitewarden.crawldb.records.inventory import Decision, Item, Stocked
from sitewarden.kinds import key_of

SITE = "https://a.example/"
REPLY = Reply(body_id="b", body_digest="d", size=1, url=SITE, status=200, headers=(), date=None)
START = datetime(2027, 1, 1, tzinfo=UTC)


def a_page(path, **fields):
    return Page(**{"website_id": 1, "key": path, "url": SITE + path, "version": 1, "baseline": REPLY} | fields)


def stocked(name, minute=0, page="p", address=None, **fields):
    at, item = START + timedelta(minutes=minute), Item(id=name, kind="script", name=name, address=address)
    usual = {"page_key": page, "page_url": SITE + page, "first_seen_at": at, "last_seen_at": at, "in_use": True}
    return Stocked(item=item, **usual | fields)


async def walk(db, limit=2, **wanted):
    stretches, after = [], ("", "")
    while after:
        keys, last = await db.pages.listed(1, PageFilter(**wanted), after, limit)
        stretches.append(keys)
        after = last and ((await db.pages.get_many(1, [last]))[last].url, last)
    return stretches


async def test_pages_are_listed_by_url_state_start_and_part(db, monkeypatch):
    script = a_page("app.js", key=key_of(Kind.SCRIPT, f"{SITE}app.js"))
    twin = a_page("b", key="b2")
    await db.pages.swap_many([*map(a_page, ["d/X.y", "a", "b", "c", "d/xzy"]), script, twin])
    await db.pages.swap_many([a_page("other", website_id=2)])
    await db.pages.swap_many([a_page("c", version=2, removed=True)])
    assert await walk(db) == [["a", "b"], ["b2", "c"], ["d/X.y", "d/xzy"]]
    assert await walk(db, state="removed") == [["c"]]
    assert await walk(db, prefix=f"{SITE}b") == [["b", "b2"]]
    assert await walk(db, containing="x.y", state="watched") == [["d/X.y"]]
    assert [await db.pages.count(1, state, 4) for state in ("watched", "removed", "broken")] == [4, 1, 0]
    for adapter in ("sqlite", "mongo"):
        monkeypatch.setattr(f"sitewarden.crawldb.{adapter}.pages.URLS_A_SEARCH", 4)
    assert await walk(db, containing="d/") == [[], ["d/X.y", "d/xzy"]]


async def test_an_item_keeps_its_first_sight_and_is_in_use_until_its_page_drops_it(db):
    await db.inventory.stock(1, [stocked("a")])
    await db.inventory.stock(2, [other := stocked("a")])
    await db.inventory.stock(1, [stocked("a", 1, "glimpsed", "new", in_use=False)])
    assert await db.inventory.stocked(1) == [stocked("a", 1, address="new", first_seen_at=START)]
    await db.inventory.confirm(1, [Use("q", f"{SITE}q", {"a", "unknown"})], START + timedelta(minutes=2))
    for page, in_use in (("p", True), ("q", False)):
        await db.inventory.withdraw(1, [Use(page, "", {"a"})])
        assert await db.inventory.stocked(1) == [stocked("a", 2, "q", "new", first_seen_at=START, in_use=in_use)]
    await db.purge(1)
    assert (await db.inventory.stocked(1), await db.inventory.stocked(2)) == ([], [other])


async def test_the_stock_is_bounded_and_keeps_what_was_decided(db, monkeypatch):
    for adapter in ("sqlite", "mongo"):
        monkeypatch.setattr(f"sitewarden.crawldb.{adapter}.inventory.MAX_INVENTORY", 4)
        monkeypatch.setattr(f"sitewarden.crawldb.{adapter}.inventory.MAX_UNUSED", 1)
    await db.inventory.stock(1, [stocked(name, minute, in_use=False) for minute, name in enumerate("abc")])
    decisions = [Decision(approved=True, by="$x", at=START, reason=f"é\0{n}") for n in range(MAX_DECISIONS + 1)]
    for decision in decisions:
        await db.inventory.decide(1, "a", decision)
    await db.inventory.stock(1, [*map(stocked, "def")])
    kept = {each.item.id: each.decisions for each in await db.inventory.stocked(1)}
    assert kept == {"a": tuple(decisions[1:]), "c": (), "d": (), "e": ()}
