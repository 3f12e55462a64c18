import asyncio
import gc
import json
import re
import sys
import threading
from urllib.parse import parse_qs

import pytest
import trustme

from sitewarden.alerts import Failure, Senders
from sitewarden.channels import ChannelInput
from sitewarden.errors import InvalidInput
from sitewarden.runtime.guard import Guard
from sitewarden.settings import Settings
from tests.support.alerts import PUBLIC_URL, EveryHostIs, a_channel, an_alert
from tests.support.providers import SmsGateway
from tests.support.records import LOOPBACK, a_change
from tests.support.site import redirect, reply, silent, tls

TOKEN = "b7" * 16
TWILIO = f"twilio://AC{'a' * 32}:{TOKEN}@+15555550100/+15555550123"
VONAGE = f"vonage://abcd1234:{TOKEN}@+15555550100/+15555550123"
SNS = f"sns://AKIAEXAMPLE/{TOKEN}/eu-west-1/+15555550123"
SLACK = f"slack://T1JJ3T3L2/A1BRTD4JD/{TOKEN}"
SLACK_BOT = f"slack://xoxb-1234-1234-{TOKEN}/#general"
DISCORD = f"discord://{'4' * 18}/{TOKEN}"
TELEGRAM = f"tgram://123456789:{TOKEN}/42"
TEAMS = f"workflows://flows.example/{'c' * 32}/{TOKEN}"
NTFY = "ntfys://ntfy.example/harbour?mode=private"
PAGERDUTY = f"pagerduty://{TOKEN}@apikey"

# Each with where the text is in its request, and the most that the service takes.
CHATS = {
    SLACK: (lambda body: body["attachments"][0]["text"], 4000),
    f"{SLACK}?blocks=yes": (lambda body: body["attachments"][0]["blocks"][1]["text"]["text"], 3000),
    DISCORD: (lambda body: body["content"], 2000),
    f"{DISCORD}?format=markdown&fields=no": (lambda body: body["embeds"][0]["description"], 4096),
    TELEGRAM: (lambda body: body["text"], 4096),
    TEAMS: (lambda body: body["attachments"][0]["content"]["body"][-1]["text"], 1000),
    NTFY: (lambda body: body["message"], 4096),
    PAGERDUTY: (lambda body: body["payload"]["summary"], 1024),
}
MARKUP = "@everyone <!channel> <@42> <at>Ana</at> [bank](https://x.example) <a href='x'>y</a> *b* _i_ `c` &lt;\n# Big"


class AnyPath(dict):
    def __contains__(self, path):
        return True

    def __missing__(self, path):
        return self["*"]


@pytest.fixture
def provider(sites):
    site = sites(tls=tls(trustme.CA()))
    site.pages = AnyPath({"*": reply(body="ok")})
    return site


async def send(provider, url, alert=None, kind="apprise", guard=LOOPBACK, verify="no"):
    async with Senders(Settings(public_url=PUBLIC_URL), guard, resolver=EveryHostIs(provider)) as senders:
        channel = a_channel(kind, url=f"{url}{'&' if '?' in url else '?'}verify={verify}")
        return await senders.send(channel, alert or an_alert())


def sent_json(provider):
    [seen] = provider.seen
    return json.loads(seen.body)


@pytest.mark.parametrize("url", CHATS)
async def test_page_text_makes_no_mention_link_or_markup(provider, url):
    change = a_change(reason=MARKUP, old=None, new=MARKUP, urls=("https://harbour.example/@everyone/[a](b)/_c_",))
    assert await send(provider, url, an_alert(change)) is None
    body = sent_json(provider)
    # As the service shows it, where Apprise has escaped it for Markdown or put the title in bold.
    text = re.sub(r"^<b>[^<]*</b>|\\(?=\W)", "", CHATS[url][0](body))
    assert not re.search(r"@\w|[<>\[\]*`]|\b_|&lt;|^#", text, re.MULTILINE)
    assert all(words in text for words in ("everyone", "bank", f"{PUBLIC_URL}/changes/{change.id}"))
    assert not re.search("allow_mentions|entities", json.dumps(body))


@pytest.mark.parametrize("url", CHATS)
async def test_a_long_alert_fits_the_service_with_the_worst_change_and_its_link(provider, url):
    changes = [a_change(old="閉.&" * 900, new="開!&" * 900) for _ in range(99)]
    worst = a_change(severity="critical", reason="The form posts elsewhere. " * 30, new="&.é" * 900)
    assert await send(provider, url, an_alert(*changes, worst)) is None
    text, limit = CHATS[url][0](sent_json(provider)), CHATS[url][1]
    assert len(text.encode()) <= limit
    assert re.search(rf"CRITICAL.*{worst.id}.*And \d+ more changes", text, re.DOTALL)


@pytest.mark.parametrize(
    ("url", "host", "field"),
    [(TWILIO, "api.twilio.com", "Body"), (VONAGE, "rest.nexmo.com", "text"), (SNS, "sns.eu-west-1", "Message")],
)
async def test_an_sms_is_one_segment_with_the_most_severe_change_first(provider, url, host, field):
    worst = a_change(severity="high", reason="The form’s “pay” button posts to <b>@x</b>. " * 9)
    assert await send(provider, url, an_alert(a_change(), worst), "sms") is None
    [seen] = provider.seen
    [text] = parse_qs(seen.body.decode())[field]
    assert text.startswith('HIGH harbour.example: The form\'s "pay" button posts to (b)(at)x')
    assert text.endswith(f"... (+1 more) {PUBLIC_URL}/changes/{worst.id}")
    assert (len(text) <= 160, text.isascii(), seen.headers["Host"].startswith(host)) == (True, True, True)


@pytest.mark.parametrize(
    ("url", "answer", "failure"),
    [
        (TWILIO, reply(401, f'{{"message": "Bad key {TOKEN}"}}'), Failure("HTTP 401: Bad key ********", False)),
        (TWILIO, reply(503, retry_after="30"), Failure("HTTP 503", True, 30)),
        (SNS, reply(403, "<Error><Message>No such key</Message></Error>"), Failure("HTTP 403: No such key", False)),
        (SLACK, reply(404, "no_service"), Failure("HTTP 404: no_service", False)),
        (SLACK_BOT, reply(200, '{"ok": false, "error": "no_auth"}'), Failure("refused with HTTP 200: no_auth", False)),
        (DISCORD, reply(429, '{"message": "Slow", "retry_after": 900.5}'), Failure("HTTP 429: Slow", True, 900.5)),
        (TELEGRAM, reply(400, '{"description": "chat not found"}'), Failure("HTTP 400: chat not found", False)),
        (VONAGE, reply(200, '{"messages": [{"status": "4", "error-text": "Bad"}]}'), Failure("refused: Bad", False)),
        (VONAGE, reply(200, '{"messages": [{"status": "1", "error-text": "Slow"}]}'), Failure("refused: Slow", True)),
        (NTFY, redirect("/x"), Failure("HTTP 302: redirects are not followed; give the channel the final URL", False)),
    ],
)
async def test_a_refusal_is_told_in_the_providers_words_and_nothing_is_logged(provider, caplog, url, answer, failure):
    provider.pages["*"] = answer
    assert await send(provider, url) == failure
    assert (len(provider.seen), caplog.text) == (1, "")


async def test_the_guard_and_the_certificate_check_hold_for_a_plugin(provider):
    refused = await send(provider, TWILIO, guard=Guard([]))
    assert ("127.0.0.1 is not a public address" in refused.reason, refused.transient) == (True, False)
    assert "certificate of api.twilio.com is not valid" in (await send(provider, TWILIO, verify="yes")).reason
    assert provider.seen == []


async def test_the_machines_own_passwords_are_not_sent(provider, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login operator password hunter2\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert await send(provider, NTFY) is None
    assert "Authorization" not in provider.seen[0].headers


async def test_a_plugin_that_logs_out_when_collected_does_so_under_the_guard(site):
    login = '{"status": "success", "data": {"authToken": "t", "userId": "u"}}'
    site.pages = AnyPath({"*": reply(body=login)})
    async with Senders(Settings(), LOOPBACK) as senders:
        channel = a_channel("apprise", url=f"rocket://ana:hunter2@127.0.0.1:{site.port}/#general?mode=basic")
        assert await senders.send(channel, an_alert()) is None
    gc.collect()
    assert site.paths == ["/api/v1/login", "/api/v1/chat.postMessage", "/api/v1/logout"]
    assert {seen.headers["Accept-Encoding"] for seen in site.seen} == {"identity"}


async def test_a_provider_that_hangs_holds_up_no_other_and_keeps_no_thread(site):
    site.pages["/"] = silent
    with SmsGateway() as gateway:
        async with Senders(Settings(), LOOPBACK) as senders:
            dead = a_channel("apprise", url=f"json://127.0.0.1:{site.port}/")
            hanging = [asyncio.create_task(senders.send(dead, an_alert())) for _ in range(50)]
            while len(site.seen) < 50:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
            assert await senders.send(a_channel("sms", url=gateway.channel_url), an_alert()) is None
            assert gateway.texts == ["LOW harbour.example: Edited. Was: open Now: shut"]
            assert not any(task.done() for task in hanging)
            for task in hanging:
                task.cancel()
            for thread in [thread for thread in threading.enumerate() if thread.name == "apprise"]:
                await asyncio.to_thread(thread.join, 10)
                assert not thread.is_alive()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        *((f"{scheme}://127.0.0.1", "not allowed") for scheme in ("dbus", "syslog", "rsyslog", "gnome", "macosx")),
        *((f"{scheme}://127.0.0.1", "not allowed") for scheme in ("mailto", "mqtt", "xmpp", "irc", "cups", "vapid")),
        *((f"{url}?template=/nowhere/card.json", "read a file") for url in (SLACK, DISCORD, TELEGRAM, TEAMS)),
        ("fcm://project/device?keyfile=/nowhere/key.json", "read a file"),
        ("file:///nowhere", "knows no service"),
        ("exec://true", "knows no service"),
        (f"twilio://{TOKEN}:{TOKEN}@12", "Apprise refuses the URL"),
    ],
)
async def test_a_url_that_is_not_for_a_guarded_service_is_refused(url, cause):
    async with Senders(Settings(), Guard([])) as senders:
        with pytest.raises(InvalidInput, match=cause) as refusal:
            await senders.check(ChannelInput(kind="apprise", url=url))
    assert TOKEN not in str(refusal.value)


@pytest.mark.parametrize(
    ("source", "allowed"),
    [
        ("import requests, os as system\nrequests.post\nsystem.urandom", True),
        ("import requests, os as system\nrequests.post\nsystem.system", False),
        ("import requests\nrequests.post\ndef send():\n    from socket import create_connection", False),
        ("import requests, threading\nrequests.post\nthreading.Thread", False),
        ("import requests\nrequests.Session", False),
        ("import json", False),
    ],
)
def test_a_plugin_is_judged_by_its_source(tmp_path, monkeypatch, source, allowed):
    from sitewarden.alerts.apprise.vetting import can_be_guarded

    module = type(sys)(tmp_path.name)
    module.__file__ = tmp_path / "plugin.py"
    module.__file__.write_text(source)
    monkeypatch.setitem(sys.modules, module.__name__, module)
    assert can_be_guarded(module.__name__) is allowed
