import random
import time
from collections import Counter

import pytest

from tests.support.processes import wait_for
from tests.support.site import html

PAGES = [f"/{number}" for number in range(6)]
GOODS = ["timber", "barley", "copper"]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_kills_at_random_moments_lose_no_change_repeat_none_and_break_no_limit(installation, sites):
    chance = random.Random(1)
    hosts = [sites(f"127.0.0.{number}") for number in range(2, 8)]
    starts = [(host, f"/{name}") for host in hosts for name in "abcde"]
    websites = [installation.watch(host.url(path), max_depth=1, rate=10) for host, path in starts]
    for goods in GOODS:
        for host, path in starts:
            host.delay = 0.02
            host.pages[path] = html("Home", *(path + page for page in PAGES))
            host.pages |= {path + page: html(f"Berth {path}{page} is loading {goods}.") for page in PAGES}
        runs = [installation.begin(website_id) for website_id in websites]
        for _ in range(4):
            time.sleep(chance.uniform(0.3, 1.5))
            installation.kill_and_replace(chance.randrange(len(installation.processes)))
        assert {(run["status"], run["pages_processed"]) for run in map(installation.ended, runs)} == {("succeeded", 7)}

    planted = Counter((host.url(path + page), goods) for host, path in starts for page in PAGES for goods in GOODS[1:])

    def tally(changes):
        return Counter((url, change["new"].split()[-1][:-1]) for change in changes for url in change["urls"])

    def delivered():
        events = {alert["event_id"]: alert for alert in installation.alerts()}
        return tally(change for event in events.values() for change in event["changes"])

    assert tally(change for website_id in websites for change in installation.changes(website_id)) == planted
    wait_for(lambda: delivered().total() >= planted.total())
    assert delivered() == planted
    assert max(host.most_at_once for host in hosts) <= 2
