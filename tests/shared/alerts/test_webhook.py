import pytest
from standardwebhooks import Webhook

from sitewarden.alerts import Alert, Failure, Senders
from sitewarden.channels import new_secret
from sitewarden.messages import ChangeDetected
from sitewarden.settings import Settings
from tests.support.alerts import a_channel, an_alert, an_event
from tests.support.records import LOOPBACK, a_change
from tests.support.site import redirect, reply, silent

SECRET = new_secret()
PATH = "/hooks/T0KEN-of-mine"


async def send(site, answer, alert=None, senders=None):
    site.pages[PATH] = answer
    async with senders or Senders(Settings(), LOOPBACK) as senders:
        return await senders.send(a_channel("webhook", url=site.url(PATH), secret=SECRET), alert or an_alert())


def verified(site):
    [seen] = site.seen
    return Webhook(SECRET).verify(seen.body, dict(seen.headers))


async def test_the_body_is_the_event_and_the_id_is_the_deliverys(site):
    alert = an_alert(a_change(new="fermé 閉"))
    assert await send(site, reply(204), alert) is None
    assert verified(site) == alert.events[0].model_dump(mode="json")
    assert site.seen[0].headers["webhook-id"] == alert.id


async def test_a_digest_is_one_valid_event_whose_changes_name_their_websites(site):
    events = (an_event(), an_event(website_id=2, website_url="https://quay.example/", crawl_run_id="run-2"))
    await send(site, reply(), Alert("digest-1", events, digest=True))
    body = verified(site)
    changes = ChangeDetected.model_validate(body).changes
    assert [(change.website_id, change.crawl_run_id) for change in changes] == [(1, "run-1"), (2, "run-2")]
    assert (body["event_id"], body["digest"], body["website_urls"]["2"]) == ("digest-1", True, "https://quay.example/")


@pytest.mark.parametrize(
    ("answer", "failure"),
    [
        (reply(429, retry_after="120"), Failure("HTTP 429", True, 120)),
        (reply(503, "<html><body>An inner page</body></html>"), Failure("HTTP 503", True)),
        (reply(400, '{"error": {"message": "no good"}, "rows": [1]}'), Failure("HTTP 400: no good", False)),
        (reply(403, '{"password": "inner"}'), Failure("HTTP 403", False)),
        (reply(403, '["inner"]'), Failure("HTTP 403", False)),
        (reply(403, "a long document " * 20), Failure("HTTP 403", False)),
        (reply(404, "no hook t0ken-of-mine\x1b"), Failure("HTTP 404: no hook ********", False)),
        (redirect("/other"), Failure("HTTP 302: redirects are not followed; give the channel the final URL", False)),
    ],
)
async def test_a_refusal_gives_the_receivers_message_and_nothing_else_of_its_reply(site, answer, failure):
    assert await send(site, answer) == failure
    assert site.paths == [PATH]


async def test_a_receiver_that_hangs_is_given_up_on(site):
    failure = await send(site, silent, senders=Senders(Settings(), LOOPBACK, seconds=0.2))
    assert failure == Failure("timed out after 0.2 seconds", True)


async def test_the_networks_for_notifications_replace_those_for_crawling(site):
    assert await send(site, reply(), senders=Senders.from_settings(Settings(allow_networks="127.0.0.1"))) is None
    apart = Settings(allow_networks="127.0.0.1", notify_allow_networks="127.0.0.2")
    failure = await send(site, reply(), senders=Senders.from_settings(apart))
    assert ("SITEWARDEN_NOTIFY_ALLOW_NETWORKS" in failure.reason, failure.transient, len(site.seen)) == (True, False, 1)
