"""Ranks, originals and chores, on SQLite and on MongoDB."""

from datetime import timedelta

from sitewarden.clock import utc_now
from sitewarden.crawldb.records import Position, microseconds
from sitewarden.crawldb.records.originals import Original, Passage, Reproduction
from sitewarden.crawldb.records.ranks import Ranking

START = utc_now()


def at(seconds):
    return START + timedelta(seconds=seconds)


def a_ranking(website_id, seconds):
    return Ranking(website_id=website_id, ranked_at=at(seconds), pages=2, links=1)


def an_original(name, customer_id=1, seconds=0):
    return Original(id=name, customer_id=customer_id, name=name, urls=(), words=9, excerpt="", created_at=at(seconds))


def a_reproduction(original_id, key, seconds=0, website_id=1, **fields):
    ids = {"original_id": original_id, "website_id": website_id, "page_key": key, "url": key, "found_at": at(seconds)}
    return Reproduction(**ids, overlap=0.5, words=4, passages=(Passage(original="a", found="b"),), **fields)


async def test_a_ranking_replaces_an_earlier_one_and_never_a_later(db):
    await db.ranks.replace(a_ranking(1, 0), [("a", 0.5), ("gone", 1.5)])
    await db.ranks.replace(other := a_ranking(2, 1), [("a", 9.0)])
    await db.ranks.replace(latest := a_ranking(1, 3), [("a", 0.75), ("b", 1.25)])
    await db.ranks.replace(a_ranking(1, 2), [("a", 7.0)])
    assert await db.ranks.get_many(1, ["a", "gone", "unknown"]) == {"a": 0.75}
    assert list((await db.ranks.highest(1, 5)).items()) == [("b", 1.25), ("a", 0.75)]
    assert await db.ranks.highest(1, 1) == {"b": 1.25}
    assert (await db.ranks.ranking(1), await db.ranks.ranking(3)) == (latest, None)
    assert (await db.ranks.ranked_since(at(0), 9), await db.ranks.ranked_since(at(1), 9)) == ([other, latest], [latest])


async def test_a_chore_has_one_holder_keeps_its_place_and_starts_over_when_asked_anew(db):
    chores = db.originals.chores
    await chores.ask([1, 2], 10)
    assert (await chores.claim(9, 50), await db.ranks.chores.claim(10, 50)) == (None, None)
    second, first = await chores.claim(10, 50, website_id=2), await chores.claim(10, 50)
    assert (first, second, await chores.claim(49, 99)) == ((1, 10, ""), (2, 10, ""), None)
    await chores.finish(second)
    await chores.put_off(first._replace(after="$k"), 20)
    first = await chores.claim(20, 50)
    assert first == (1, 10, "$k")
    await chores.ask([1], 30)
    assert await chores.claim(40, 99) is None
    await chores.finish(first)
    assert await chores.claim(40, 60) == (1, 30, "")
    # Its holder died.
    await chores.finish(await chores.claim(60, 70))
    assert await chores.claim(999, 999) is None


async def test_originals_belong_to_a_customer_and_go_with_their_reproductions(db):
    originals = db.originals
    for original in (b := an_original("b"), a := an_original("a", seconds=1), an_original("c", customer_id=2)):
        await originals.add(original, f"text {original.id}")
        await originals.save_reproductions([a_reproduction(original.id, "k")])
    assert (await originals.ids(1), await originals.of_customer(1)) == (["a", "b"], [a, b])
    assert (await originals.get("a"), await originals.texts(["b", "x"])) == (a, {"b": "text b"})
    await originals.delete("a")
    assert (await originals.get("a"), await originals.count_reproductions("abc")) == (None, {"b": 1, "c": 1})
    await originals.purge_customer(1)
    assert (await originals.ids(1), await originals.ids(2)) == ([], ["c"])
    assert await originals.count_reproductions("abc") == {"c": 1}


async def test_reproductions_are_replaced_listed_newest_first_and_purged_with_their_website(db):
    originals = db.originals
    found = [a_reproduction("a", "k", 2), a_reproduction("a", "l", 1), a_reproduction("a", "k", 0, website_id=2)]
    await originals.save_reproductions(found)
    await originals.save_reproductions([gone := a_reproduction("a", "l", 1, gone_at=at(5))])
    assert await originals.on_pages(1, ["l", "m"]) == [gone]
    assert await originals.reproductions("a", None, 2) == [found[0], gone]
    assert await originals.reproductions("a", Position(microseconds(at(1)), gone.id), 9) == [found[2]]
    assert await originals.count_reproductions(["a"]) == {"a": 2}
    await db.ranks.replace(a_ranking(1, 0), [("k", 1.0)])
    for chores in (originals.chores, db.ranks.chores):
        await chores.ask([1], 0)
    await db.purge(1)
    assert await originals.reproductions("a", None, 9) == [found[2]]
    assert (await db.ranks.highest(1, 9), await db.ranks.ranking(1)) == ({}, None)
    assert (await originals.chores.claim(9, 9), await db.ranks.chores.claim(9, 9)) == (None, None)
