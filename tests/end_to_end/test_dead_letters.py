"""The `dead-letters` command beside running services."""

import asyncio
import json
import os
from pathlib import Path

import pytest

from sitewarden.broker.embedded import EmbeddedTransport
from sitewarden.broker.rabbitmq import RabbitTransport
from sitewarden.broker.transport import Envelope
from tests.support.processes import sitewarden, wait_for

NASTY = "\x1b]0;title\x07\x1b[2J\u202e[bold]é"


def put(settings, queue, envelope):
    async def send():
        url = settings.get("SITEWARDEN_BROKER_URL")
        transport = RabbitTransport(url) if url else EmbeddedTransport(Path(os.environ["SITEWARDEN_DATA"], "broker.db"))
        await transport.send(queue, envelope)
        await transport.close()

    asyncio.run(send())


def test_they_are_listed_shown_replayed_and_discarded(installation, site):
    def command(*arguments):
        done = sitewarden("dead-letters", *arguments, settings=installation.settings | {"PYTHONIOENCODING": "ascii"})
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    site.pages["/"] = "<p>Open on weekdays"
    website_id = installation.watch(site.url("/"))
    request = json.dumps({"websiteId": website_id}).encode()
    put(installation.settings, "sitewarden.requests.dead", Envelope(request, reason=NASTY))
    put(installation.settings, "sitewarden.changes", Envelope(NASTY.encode(), correlation_id=NASTY))
    (poison,) = wait_for(lambda: installation.api("GET", "/dead-letters/changes")["items"])
    assert poison["reason"].startswith("not a valid change.detected message")

    asked, listed = command("list", "--json")["items"]
    assert (asked["reason"], listed) == (NASTY, poison)
    for text in (command("list"), command("show", "changes", poison["id"])):
        assert poison["id"] in text
        assert r"[bold]\xe9" in text
        assert text.replace("\n", "").isprintable()

    assert command("replay", "requests", asked["id"], "--json") == {"queue": "sitewarden.requests", "count": 1}
    (run,) = wait_for(lambda: installation.api("GET", f"/websites/{website_id}/runs")["items"])
    assert installation.ended(run)["status"] == "succeeded"
    assert command("discard", "changes", "--all").startswith("Discarded 1 ")
    assert installation.api("GET", "/dead-letters/changes")["items"] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["list"], "`serve` has not run on"),
        (["list", "job"], "the queues are"),
        (["discard", "jobs"], "either a dead letter's ID or --all"),
    ],
)
def test_a_mistake_is_named(arguments, cause):
    done = sitewarden("dead-letters", *arguments)
    assert done.returncode == 2
    assert cause in done.stderr
