import pytest

from sitewarden.broker.transport import Envelope
from sitewarden_api.dead_letters import ROUTES

JOBS = "sitewarden.jobs"


@pytest.fixture(autouse=True)
async def five_dead(embedded_transport):
    for number in range(5):
        await embedded_transport.send(f"{JOBS}.dead", Envelope(b'{"n": %d}' % number, reason=str(number)))


async def test_they_are_counted_paged_read_replayed_and_discarded(api, embedded_transport):
    assert {"queue": JOBS, "count": 5} in (await api("GET", "/dead-letters"))["items"]
    page = await api("GET", f"/dead-letters/{JOBS}?limit=2")
    first, second = (f"/dead-letters/jobs/{letter['id']}" for letter in page["items"])
    assert await api("GET", first) == page["items"][0] | {"body": '{"n": 0}', "encoding": "text", "truncated": False}
    assert await api("POST", f"{first}/replay") == await api("DELETE", second) == {"queue": JOBS, "count": 1}
    await api("GET", first, expect=404)
    await api("DELETE", second, expect=404)

    rest = await api("GET", f"/dead-letters/jobs?limit=3&cursor={page['next']}")
    assert ([letter["reason"] for letter in rest["items"]], rest["next"]) == (["2", "3", "4"], None)
    assert (await api("POST", "/dead-letters/jobs/replay"))["count"] == 3
    assert await embedded_transport.depth(JOBS) == 4


async def test_a_queue_is_emptied_and_an_unknown_one_is_named(api, embedded_transport):
    assert "sitewarden.jobs" in (await api("DELETE", "/dead-letters/job", expect=404))["detail"]
    assert (await api("DELETE", "/dead-letters/jobs"))["count"] == 5
    assert await embedded_transport.depth(JOBS) == await embedded_transport.depth(f"{JOBS}.dead") == 0


async def test_a_customer_may_do_none_of_it(api, embedded_transport):
    token = (await api("POST", "/customers", {"name": "Harbour"}))["token"]
    letter = (await api("GET", "/dead-letters/jobs"))["items"][0]
    for route in ROUTES:
        await api(route.method, route.path.format(queue="jobs", id=letter["id"]), token=token, expect=403)
    assert await embedded_transport.depth(f"{JOBS}.dead") == 5
