import json

import pytest

from tests.support.opinions import verdict
from tests.support.site import reply


@pytest.fixture
def model(sites, monkeypatch):
    model = sites()
    model.pages["/v1/chat/completions"] = reply(200, json.dumps(verdict("critical")))
    monkeypatch.setenv("SITEWARDEN_LLM_URL", model.url("/v1"))
    return model


def test_a_raised_change_reaches_a_channel_that_wants_only_high_ones(model, installation, site):
    site.pages["/"] = "<h1>Harbour</h1><p>A family business on the quay.<p>Delivery is free."
    notify = [{"channel_id": installation.channel["id"], "min_severity": "high"}]
    website_id = installation.watch(site.url("/"), notify=notify)
    installation.crawl(website_id)
    site.pages["/"] = site.pages["/"].replace("free", "charged by weight")
    installation.crawl(website_id)

    (sent,), (listed,) = installation.alerts(1)[0]["changes"], installation.changes(website_id)
    assert (sent["severity"], sent["opinion"]["severity"]) == ("high", "critical")
    assert (listed["severity"], listed["opinion"]) == ("high", sent["opinion"])
    (asked,) = model.seen
    assert b"charged by weight" in asked.body
    assert b"family business" not in asked.body
