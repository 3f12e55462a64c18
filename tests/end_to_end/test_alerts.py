import json
import signal
import threading
from collections import Counter
from contextlib import closing

import pytest
from aiohttp import web

from tests.support.processes import wait_for
from tests.support.providers import MailServer, SmsGateway
from tests.support.site import Site, html, reply
from tests.support.waiting import until
from tools.stack import free_ports


class SiteAt(Site):
    """It also listens on a port that was closed until now."""

    def __init__(self, port):
        super().__init__()
        self._call(self._listen(port))

    async def _listen(self, port):
        await web.TCPSite(self._runner, "127.0.0.1", port).start()


def restart(installation, **settings):
    installation.stop(signal.SIGKILL)
    installation.settings |= {f"SITEWARDEN_{name.upper()}": value for name, value in settings.items()}
    installation.start()


def follow(installation, url, *channels, **fields):
    added = [installation.channel, *(installation.api("POST", "/channels", channel) for channel in channels)]
    return installation.watch(url, notify=[{"channel_id": channel["id"]} for channel in added], **fields)


def deliveries(installation, status, count):
    def listed():
        items = installation.api("GET", f"/deliveries?status={status}&limit=1000")["items"]
        return len(items) >= count and items

    return wait_for(listed)


def test_one_edit_reaches_mail_sms_and_a_webhook_and_a_fourth_channel_once_it_is_back(installation, manual):
    [port] = free_ports(1)
    with MailServer() as inbox, SmsGateway() as gateway:
        restart(installation, smtp_url=inbox.url, mail_from="warden@harbour.example")
        channels = [
            {"kind": "email", "to": "master@harbour.example"},
            {"kind": "sms", "url": gateway.channel_url},
            {"kind": "webhook", "url": f"http://127.0.0.1:{port}/hook"},
        ]
        website_id = follow(installation, manual.url("/library/json.html"), *channels)
        installation.crawl(website_id)
        manual.edit_a_word()
        installation.crawl(website_id)
        deliveries(installation, "delivered", 3)
        [owed] = wait_for(lambda: [each for each in deliveries(installation, "pending", 1) if each["error"]])
        assert "refused" in owed["error"]

        with closing(SiteAt(port)) as back:
            back.pages["/hook"] = reply(204)
            deliveries(installation, "delivered", 4)
    [mail], [text], [alert], [late] = inbox.mails, gateway.texts, installation.alerts(), back.seen
    assert "heavyweight" in mail.get_body("plain").get_content()
    assert "heavyweight" in text
    assert "heavyweight data interchange" in alert["changes"][0]["new"]
    assert (json.loads(late.body), late.headers["webhook-id"]) == (alert, owed["delivery_id"])


@pytest.mark.slow
def test_a_kill_in_mid_send_loses_nothing_and_repeats_only_that_under_its_id(installation, site):
    released = threading.Event()

    async def hang(request):
        await until(released.is_set)
        return await reply(204)(request)

    def edit(text):
        for number, website_id in enumerate(websites):
            site.pages[f"/{number}"] = html(text)
            installation.crawl(website_id)

    websites = [installation.watch(site.url(f"/{number}")) for number in range(20)]
    edit("The quay is loading timber.")
    edit("The quay is loading barley.")
    done = {each["delivery_id"] for each in deliveries(installation, "delivered", 20)}
    installation.receiver.pages["/hook"] = hang
    edit("The quay is loading copper.")
    deliveries(installation, "pending", 20)
    wait_for(lambda: len(installation.receiver.seen) > 20)
    restart(installation)
    released.set()
    ids = {each["delivery_id"] for each in deliveries(installation, "delivered", 40)}
    sent = Counter((seen.headers["webhook-id"], seen.body) for seen in installation.receiver.seen)
    assert sorted(name for name, _ in sent) == sorted(ids)
    repeated = {name for (name, _), times in sent.items() if times > 1}
    assert repeated
    assert repeated.isdisjoint(done)


@pytest.mark.slow
def test_a_run_that_changes_more_pages_than_an_event_holds_is_one_text_message(embedded, site):
    paths = [f"/{number}" for number in range(1100)]
    with SmsGateway() as gateway:
        sms = {"kind": "sms", "url": gateway.channel_url}
        website_id = follow(embedded, site.url(), sms, max_depth=1, max_pages=2000, rate=500, concurrency=8)
        site.pages["/"] = html("Home", *paths)
        for goods in ("timber", "barley"):
            site.pages |= {path: html(f"Berth {path} is loading {goods}.") for path in paths}
            embedded.crawl(website_id)
        deliveries(embedded, "delivered", 3)
    assert sorted(len(alert["changes"]) for alert in embedded.alerts()) == [100, 1000]
    [text] = gateway.texts
    assert "(+1099 more)" in text
