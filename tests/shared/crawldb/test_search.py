from sitewarden.crawldb.records import Page
from sitewarden.crawldb.records.search import Listed, Replica


def a_page(at, website_id, key, version=1):
    return Page(website_id=website_id, key=key, url="https://harbour.example/", version=version, listed_at=at)


async def test_listed_pages_come_in_order_once_each_at_their_latest_time(db):
    for page in [(5, 2, "a"), (5, 1, "b"), (5, 1, "c"), (0, 1, "never"), (3, 1, "a"), (4, 3, "z"), (9, 1, "a", 2)]:
        await db.pages.swap_many([a_page(*page)])
    found = [Listed(0, 0, "")]
    while more := await db.search.listed(found[-1], 2):
        found += more
    assert found[1:] == [(4, 3, "z"), (5, 1, "b"), (5, 1, "c"), (5, 2, "a"), (9, 1, "a")]


async def test_an_indexer_has_one_report_until_it_withdraws(db):
    first = Replica(url="http://a:1", shard=0, shards=2, edition="1", filled=False, seen_at=1)
    later, other = first.model_copy(update={"edition": "2"}), first.model_copy(update={"url": "http://b:1"})
    for replica in (first, other, later):
        await db.search.report(replica)
    assert set(await db.search.replicas()) == {later, other}
    await db.search.withdraw(other.url)
    assert await db.search.replicas() == [later]
