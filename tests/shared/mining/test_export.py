import csv
import io
import json
import tracemalloc

import pytest

from sitewarden.mining.export import Export
from sitewarden.mining.jobs.ranking import rank_website
from sitewarden.mining.tables import Table, side_by_side
from sitewarden.page_keys import page_key
from tests.support.mining import SHOP, article, prose, store

HOME = "https://shop.example/"


async def written(db, *tables, as_csv=False, skipped=None):
    text = b"".join([chunk async for chunk in Export(tables, as_csv=as_csv).chunks(db, skipped)]).decode()
    return list(csv.DictReader(io.StringIO(text))) if as_csv else list(map(json.loads, text.splitlines()))


async def test_without_rules_a_record_is_a_pages_text_and_metadata(db):
    others = {f"{HOME}twin": {"duplicate_of": page_key(HOME)}, f"{HOME}gone": {"removed": True}}
    await store(db, {HOME: SHOP, **others})
    await rank_website(db, 1)
    (page,) = await written(db, Table(1, "records", {}))
    assert list(page) == list(Table(1, "pages", {"a": "h1"}).columns)
    assert (page["url"], page["title"], page["language"], page["rank"]) == (HOME, "Chandlery", "en", 1)
    assert page["text"] == "On offer\nRope\n$12.50\nhemplong\n=Anchor\nHeavy\niron\ncast"
    assert (page["description"], page["metadata"]) == ("Rope and more", {"description": "Rope and more"})
    assert page["json_ld"][0]["@graph"][1]["name"] == "Rope"
    links = await written(db, Table(1, "links", {}))
    assert links == [{"source": HOME, "target": url, "nofollow": False} for url in (HOME, f"{HOME}shop/rope")]


async def test_csv_has_the_columns_of_all_websites_and_no_formula(sqlite_db):
    await store(sqlite_db, {HOME: SHOP})
    await store(sqlite_db, {HOME: SHOP}, website_id=2)
    tables = side_by_side("records", {1: {"name": "each:.item h2"}, 2: {"url": "h2 a@href", "tags": "all:.tag"}})
    assert await written(sqlite_db, *tables, as_csv=True) == [
        {"page_url": HOME, "name": "Rope", "url": "", "tags": ""},
        {"page_url": HOME, "name": "'=Anchor", "url": "", "tags": ""},
        {"page_url": HOME, "name": "", "url": f"{HOME}shop/rope#top", "tags": '["hemp", "long"]'},
    ]
    page, record = await written(sqlite_db, *side_by_side("records", {1: {}, 2: {"url": "h2 a@href"}}))
    assert (page["page_url"], page["title"], "url" in page, record["page_url"]) == (HOME, "Chandlery", False, HOME)


async def test_a_page_past_a_limit_is_named_and_the_others_are_written(sqlite_db):
    await store(sqlite_db, {HOME: "<li>one", f"{HOME}huge": "<ul>" + "<li>x" * 10_001})
    skipped = {}
    rows = await written(sqlite_db, Table(1, "records", {"row": "each:li"}), skipped=skipped.__setitem__)
    assert (rows, list(skipped)) == ([{"url": HOME, "row": "one"}], [f"{HOME}huge"])


@pytest.mark.slow
async def test_five_times_the_pages_take_no_more_memory(sqlite_db):
    async def peak(website_id, pages):
        text = prose(0, 1000)
        await store(sqlite_db, {f"{HOME}{n}": article(f"{n} {text}") for n in range(pages)}, website_id)
        export = Export([Table(website_id, "pages", {})], as_csv=False)
        tracemalloc.start()
        try:
            assert sum([len(chunk) async for chunk in export.chunks(sqlite_db, None)]) > pages * len(text)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert 1.5 * await peak(1, 200) > await peak(2, 1000)
