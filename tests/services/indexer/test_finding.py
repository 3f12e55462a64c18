import pytest

from sitewarden.mining.jobs.ranking import rank_website
from sitewarden_indexer.fields import name_of
from tests.support.searching import numbered, page, paths
from tests.support.site import reply

FILLER = "The harbour office publishes its notices on these pages. " * 30


async def test_words_phrases_and_other_scripts_are_found(searching, site):
    await searching.add(
        site,
        {
            "/last": page("The last ferry leaves at nine."),
            "/apart": page("The ferry that was built last."),
            "/cafe": page("Das Café in der Hauptstraße. Ёлка в Москве."),
            "/code": page("Set max_depth in the file, then call os.path.join()."),
            "/zh": page("北京的天气预报说明天下雨。"),
            "/ja": page("東京タワーの営業時間は九時からです。"),
            "/ko": page("서울에서 출발합니다."),
            "/notes.txt": reply(body="Plain notes on dredging.", content_type="text/plain"),
        },
    )
    expected = {
        "last ferry": ["/last", "/apart"],
        '"last ferry"': ["/last"],
        '"ferry last"': [],
        "<b>FERRY</b> nine": ["/last"],
        "ferries leaving": ["/last"],
        '"ferries"': [],
        "ferry dredging": [],
        "cafe HAUPTSTRASSE": ["/cafe"],
        "елка": ["/cafe"],
        "max_depth": ["/code"],
        "depth": ["/code"],
        '"set max_depth in"': ["/code"],
        "os.path.join": ["/code"],
        "天气": ["/zh"],
        "雨": ["/zh"],
        "北京天气预报": ["/zh"],
        "京都": [],
        "ﾀﾜｰ 営業時間": ["/ja"],
        "서울": ["/ko"],
        "dredging": ["/notes.txt"],
        "?!": [],
    }
    assert {query: await searching.find(query) for query in expected} == expected


async def test_site_narrows_to_a_server_or_a_path(searching, sites):
    one, other = sites(), sites()
    await searching.add(one, {"/docs/a": page("A ferry."), "/docsify": page("Another ferry.")})
    await searching.add(other, {"/b": page("A third ferry.")}, id=2)

    async def find(query):
        return sorted(await searching.find(query, websites=(1, 2)))

    assert await find(f"ferry site:127.0.0.1:{other.port}") == ["/b"]
    assert await find(f"ferry site:{one.url('/docs/')}") == ["/docs/a"]
    assert await find(f"site:127.0.0.1/docs site:127.0.0.1:{other.port}") == ["/", "/b", "/docs/a"]
    assert await find("ferry site:example.com") == []


async def test_typos_are_corrected_only_when_nothing_matches(searching, site):
    text = "The timetable of the ferry to Heligoland, valid for pier17. Расписание. See max_depth."
    await searching.add(site, {"/t": page(text), "/m": page("A merry crew.")})
    for typed, meant in {
        "timetabel": "timetable",
        "imetable": "timetable",
        "rimetable fery": "timetable ferry",
        "heligolnadd": "heligoland",
        "berry timetable": "ferry timetable",
        "teh timetable": "the timetable",
        "fro pier17": "for pier17",
        "max_dpeth": "max_depth",
        "рсаписание": "расписание",
        "ferry_to": '"ferry to"',
        "where timetable of ferry": "timetable of ferry",
    }.items():
        results = await searching.search(typed)
        assert (str(results.query), results.corrected, paths(results)) == (meant, True, ["/t"])
    assert not (await searching.search("merry")).corrected
    for hopeless in ('"timetabel"', "pier18", "tho", "zzzzzz ferry"):
        results = await searching.search(hopeless)
        assert (results.hits, results.corrected) == ([], False)


async def test_private_words_show_in_no_hit_count_or_correction(searching, sites):
    await searching.add(sites(), {"/open": page("The merger of two ferries.")})
    await searching.add(sites(), {f"/{n}": page(f"Merged with Zanzibar {n}: a merges ferry.") for n in range(9)}, id=2)

    assert (await searching.search("ferry", websites=(1, 2))).total == 10
    assert (await searching.search("ferry")).total == 1
    for query in ("zanzibar", "zanzibra", "ferry zanzibar"):
        results = await searching.search(query)
        assert (results.hits, results.total, results.corrected) == ([], 0, False)
    # A word that only another customer has is a typo like any other.
    assert [str((await searching.search(query)).query) for query in ("mergeq", "merged")] == ["merger"] * 2
    assert await searching.find("ferry", websites=()) == []


async def test_the_snippet_shows_the_match_as_plain_text(searching, site):
    long = f"{FILLER} Only a tide. {FILLER} Mind the <b>spring</b> tide &lt;at dusk&gt; near the Café. {FILLER}"
    described = page(FILLER, "Lighthouse").replace("<title>", '<meta name="description" content="Open daily."><title>')
    await searching.add(
        site, {"/long": page(long, "Tides &amp; moons"), "/light": described, "/zh": page("天" * 900 + "下雨")}
    )
    for query in ("tide dusk", '"spring tide"', "cafe"):
        (hit,) = (await searching.search(query)).hits
        assert hit.title == "Tides & moons"
        assert "Mind the spring tide <at dusk> near the Café." in hit.snippet
        assert len(hit.snippet) < 300
    assert (await searching.search("lighthouse")).hits[0].snippet == "Open daily."
    assert "下雨" in (await searching.search("下雨")).hits[0].snippet


@pytest.mark.parametrize(
    "better",
    [page(f"Pilotage. {FILLER}", "Pilotage"), page(f"</p><h2>Pilotage</h2><p>{FILLER}")],
    ids=["title", "heading"],
)
async def test_a_title_or_heading_outranks_text_and_text_outranks_navigation(searching, site, better):
    menu = f"<nav>{'<a href=/>Pilotage</a> ' * 20}</nav><footer>{'Pilotage. ' * 20}</footer>"
    await searching.add(
        site, {"/menu": page("Short.", around=menu), "/text": page(f"Pilotage. {FILLER}"), "/best": better}
    )
    assert await searching.find("pilotage") == ["/best", "/text", "/menu"]


async def test_a_page_is_found_by_what_links_say_for_as_long_as_they_do(searching, site):
    start = page("Welcome.", links=[("/form", "mooring permit"), ("/other", "more")])
    await searching.add(site, {"/": start, "/form": page("Fill this in."), "/other": page("Nothing.")})
    assert await searching.find("mooring permit") == ["/form", "/"]
    await searching.add(site, {"/": start.replace("mooring permit", "application")})
    assert await searching.find("mooring permit") == []


async def test_of_two_like_pages_the_one_with_more_links_to_it_comes_first(searching, site):
    fans = {f"/fan{n}": page(f"Fan {n}.", links=[("/b", "more")]) for n in range(8)}
    await searching.add(
        site, {"/a": page(f"Anchorage. {FILLER}"), "/b": page(f"Anchorage. {FILLER} {FILLER[:300]}"), **fans}
    )
    assert await searching.find("anchorage") == ["/a", "/b"]
    await rank_website(searching.crawling.db, 1)
    await searching.catch_up()
    assert await searching.find("anchorage") == ["/b", "/a"]


async def test_copies_collapse_to_the_first_url_and_come_back_when_it_changes(searching, sites):
    site, mirror, same = sites(), sites(), page("Rules for the slipway.")
    await searching.add(site, {"/first": same, "/slipway": same, "/third": same})
    await searching.add(mirror, {"/slipway": same}, id=2)
    results = await searching.search("slipway", websites=(1, 2))
    assert ([hit.link for hit in results.hits], results.total) == ([site.url("/first")], 1)
    assert await searching.find("slipway", websites=(2,)) == ["/slipway"]
    await searching.add(site, {"/first": page("Something else.")})
    assert await searching.find("rules") == ["/slipway"]


async def test_paging_gives_each_page_once(searching, site):
    await searching.add(site, numbered(23))
    # The same pages again, under another website.
    await searching.add(site, id=2)
    found, offset = [], 0
    while offset is not None:
        results = await searching.search("berth", websites=(1, 2), offset=offset, limit=5)
        assert all("Berth" in hit.snippet for hit in results.hits)
        found, offset = found + paths(results), results.next_offset
    assert (sorted(found), results.total) == (sorted(numbered(23)), 23)


def test_a_name_is_the_same_in_the_plural():
    assert name_of(["27", "berths", "ferries", "boxes", "class", "status"]) == "berth box class ferry status"


async def test_a_word_that_pages_have_is_not_taken_for_two_slips(searching, site):
    others = {f"/{n}": page(f"Transaction {n} for the old harbour.") for n in range(6)}
    await searching.add(site, {"/t": page("A transition."), **others})
    assert str((await searching.search("transition old harbour")).query) == "transition old harbour"
