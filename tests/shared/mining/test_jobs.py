import os
import random
from collections import Counter

import networkx
import pytest

from sitewarden.mining.corpus import pages_of_all
from sitewarden.mining.jobs.clusters import find_clusters
from sitewarden.mining.jobs.duplicates import find_duplicates
from sitewarden.mining.jobs.engine import Embedded
from sitewarden.mining.jobs.on_dask import on_dask
from sitewarden.mining.jobs.ranking import rank_website, refresh_ranks
from sitewarden.page_keys import page_key
from tests.support.mining import article, prose, store

SITE = "https://web.example/"


async def a_web(db, size):
    """Stores pages that link to each other in every roundabout way, and returns the graph that those stand for."""
    draw, graph, pages = random.Random(size), networkx.DiGraph(), {}
    names = {number: [f"{SITE}{number}", f"{SITE}{number}?utm_source=mail"] for number in range(size)}
    for number in range(0, size, 7):
        names[number].append(twin := f"{SITE}{number}/")
        pages[twin] = {"duplicate_of": page_key(f"{SITE}{number}"), "links": (f"{SITE}1",)}
    for number in range(0, size, 11):
        names[number].append(f"{SITE}moved/{number}")
    for number in range(size):
        graph.add_node(number)
        targets = [int(size * draw.random() ** 3) for _ in range(draw.choice([0, 1, 5, 12]))]
        links = (*(draw.choice(names[target]) for target in targets), f"{SITE}gone", "https://other.example/")
        pages[f"{SITE}{number}"] = {"links": links, "nofollow": number % 13 == 5}
        pages[f"{SITE}{number}"] |= {} if number % 11 else {"landing": f"{SITE}moved/{number}"}
        graph.add_edges_from((number, target) for target in targets if target != number and number % 13 != 5)
    await store(db, pages | {f"{SITE}gone": {"removed": True, "links": (f"{SITE}2",)}})
    return graph


async def ranks_of(db, size):
    ranks = await db.ranks.highest(1, 2 * size)
    assert len(ranks) == size
    return [ranks[page_key(f"{SITE}{number}")] for number in range(size)]


@pytest.mark.parametrize("size", [1, 2, 900])
async def test_pagerank_agrees_with_networkx(sqlite_db, size):
    graph = await a_web(sqlite_db, size)
    ranking = await rank_website(sqlite_db, 1)
    assert (ranking.pages, ranking.links) == (size, graph.number_of_edges())
    theirs = networkx.pagerank(graph, tol=1e-13, max_iter=500)
    assert await ranks_of(sqlite_db, size) == pytest.approx([size * theirs[n] for n in range(size)], abs=1e-5)


async def test_ranks_are_refreshed_only_when_the_links_have_changed(sqlite_db):
    assert await refresh_ranks(sqlite_db, 1) is None
    await sqlite_db.ranks.chores.ask([1], 5)
    assert (await refresh_ranks(sqlite_db, 1)).pages == 0
    assert await refresh_ranks(sqlite_db, 1) is None


async def test_urls_that_are_one_page_are_grouped_over_all_websites(sqlite_db):
    a, b, c = (f"{SITE}{name}" for name in "abc")
    links = (f"{a}?utm_medium=x", b, f"{SITE}un%66etched", f"{SITE}unfetched", f"{c}?page=2")
    pages = {a: {"links": links}, f"{a}/": {"duplicate_of": page_key(a)}, b: {"landing": f"{SITE}new-b"}, c: "<p>Same"}
    await store(sqlite_db, pages)
    await store(sqlite_db, {"https://mirror.example/c": "<p>Same", a: "<p>Later"}, website_id=2)
    report = await find_duplicates(Embedded(), pages_of_all(sqlite_db, [1, 2]))
    assert {group.url: group.duplicates for group in report.groups} == {
        a: [f"{a}/", f"{a}?utm_medium=x"],
        f"{SITE}new-b": [b],
        c: ["https://mirror.example/c"],
        f"{SITE}unfetched": [f"{SITE}un%66etched"],
    }
    assert (report.urls, report.distinct) == (10, 5)


async def families(db, website_id):
    pages = {f"{SITE}{n}-{m}": article(f"{prose(n, 800)} Edition {m}.") for n in range(5) for m in range(n + 1)}
    await store(db, pages | {f"{SITE}half": article(f"{prose(4, 400)} {prose(9, 400)}")}, website_id)


async def test_pages_that_say_nearly_the_same_are_clusters(sqlite_db):
    await families(sqlite_db, 1)
    await store(sqlite_db, {"https://mirror.example/": article(f"{prose(0, 800)} Mirrored.")}, website_id=2)
    report = await find_clusters(Embedded(), pages_of_all(sqlite_db, [1, 2]))
    alike = [[f"{SITE}{n}-{m}" for m in range(n + 1)] for n in (4, 3, 2, 1)]
    alike.insert(3, ["https://mirror.example/", f"{SITE}0-0"])
    assert (report.pages, [cluster.urls for cluster in report.clusters]) == (17, alike)


@pytest.mark.slow
async def test_two_dask_workers_share_the_work_and_give_the_very_same_results(sqlite_db):
    from distributed import Client, LocalCluster, get_task_stream

    await a_web(sqlite_db, 900)
    await families(sqlite_db, 2)

    async def results(engine):
        await rank_website(sqlite_db, 1, engine)
        reports = [await job(engine, pages_of_all(sqlite_db, [1, 2])) for job in (find_duplicates, find_clusters)]
        return await ranks_of(sqlite_db, 900), *reports

    local = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    async with LocalCluster(**local, asynchronous=True) as cluster, Client(cluster, asynchronous=True) as client:
        async with get_task_stream(client) as stream, on_dask(cluster.scheduler_address, 0) as engine:
            distributed = await results(engine)
        processes = await client.run(os.getpid)
    assert distributed == await results(Embedded())
    assert all((distributed[1].groups, distributed[2].clusters))
    assert len({os.getpid(), *processes.values()}) == 3
    done = Counter((task["key"].rpartition("-")[0], task["worker"]) for task in stream.data)
    for worker in processes:
        assert done["passed_on", worker]
        assert sum(done[task, worker] for task in ("mapped", "dealt", "reduced"))
