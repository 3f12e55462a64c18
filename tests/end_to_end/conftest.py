import asyncio
import json
import signal
from functools import cached_property
from itertools import count
from urllib.parse import quote

import aio_pika
import pytest
from standardwebhooks import Webhook

from tests.support.processes import Process, sitewarden, wait_for
from tests.support.records import SECRET_KEY
from tests.support.site import reply

SETTINGS = {
    "SITEWARDEN_ADMIN_TOKEN": "admin-token",
    "SITEWARDEN_SECRET_KEY": SECRET_KEY,
    "SITEWARDEN_ALLOW_NETWORKS": "127.0.0.0/8",
    "SITEWARDEN_MAX_RATE": "500",
}
FLEET = ["api", "scheduler", "notifier", "crawler", "crawler", "crawler", "indexer"]


class Installation:
    """`serve`, or the services as separate processes, with a webhook receiver."""

    def __init__(self, folder, commands, settings, receiver):
        self.settings, self.receiver = SETTINGS | settings, receiver
        self._folder, self._commands, self._numbers = folder, commands, count()
        self.processes = []
        receiver.pages["/hook"] = reply(204)

    def start(self):
        self.processes = [self._launch(command) for command in self._commands]
        for process in self.processes:
            process.wait_until_ready()

    def _launch(self, command):
        return Process(self._folder / f"{command[-1]}-{next(self._numbers)}.log", *command, settings=self.settings)

    def kill_and_replace(self, position):
        self.processes[position].stop(signal.SIGKILL)
        self.processes[position] = self._launch(self._commands[position])
        self.processes[position].wait_until_ready()

    def stop(self, how=signal.SIGTERM):
        for process in self.processes:
            process.process.send_signal(how)
        return [process.process.wait(60) for process in self.processes]

    def api(self, *arguments):
        return self.processes[0].api(*arguments)

    @cached_property
    def channel(self):
        return self.api("POST", "/channels", {"kind": "webhook", "url": self.receiver.url("/hook")})

    def watch(self, url, **fields):
        usual = {"url": url, "frequency": "manual", "rate": 200, "notify": [{"channel_id": self.channel["id"]}]}
        return self.api("POST", "/websites", usual | fields)["id"]

    def begin(self, website_id):
        return self.api("POST", f"/websites/{website_id}/crawl")

    def ended(self, run):
        path = f"/runs/{run['crawl_run_id']}"
        return wait_for(lambda: (latest := self.api("GET", path))["finished_at"] and latest)

    def crawl(self, website_id):
        return self.ended(self.begin(website_id))

    def changes(self, website_id):
        return self.api("GET", f"/changes?website_id={website_id}")["items"]

    def search(self, query):
        """The links."""
        return [hit["link"] for hit in self.api("GET", f"/search?query={quote(query)}")]

    def alerts(self, at_least=0):
        """The verified bodies of the webhooks so far."""
        wait_for(lambda: len(self.receiver.seen) >= at_least)
        return [Webhook(self.channel["secret"]).verify(seen.body, dict(seen.headers)) for seen in self.receiver.seen]

    def ask(self, *bodies):
        """Publish as another service would, knowing only the contract, and return each request's answer."""
        return asyncio.run(asyncio.wait_for(self._ask(bodies), 120))

    async def _ask(self, bodies):
        async with await aio_pika.connect(self.settings["SITEWARDEN_BROKER_URL"]) as connection:
            channel = await connection.channel()
            exchange = await channel.declare_exchange("sitewarden", "topic", durable=True)
            await (queue := await channel.declare_queue(exclusive=True)).bind(exchange, "run.finished")
            for number, body in enumerate(bodies):
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                await exchange.publish(aio_pika.Message(content, correlation_id=str(number)), "crawl.requested")
            answers = []
            async with queue.iterator(no_ack=True) as messages:
                while len(answers) < len(bodies):
                    message = await anext(messages)
                    answers.append((int(message.correlation_id), json.loads(message.body)))
            assert sorted(number for number, _ in answers) == list(range(len(bodies)))
            return [answer for _, answer in sorted(answers)]


def _running(installation):
    try:
        installation.start()
        yield installation
    finally:
        installation.stop(signal.SIGKILL)


@pytest.fixture
def embedded(tmp_path, sites):
    yield from _running(Installation(tmp_path, [["serve"]], {}, sites()))


@pytest.fixture
def servers(stack, broker_url, mysql_url, mongo_url):
    """The settings of the three, empty and up to date."""
    assert sitewarden("migrate", settings=stack.settings).returncode == 0
    return stack.settings


@pytest.fixture
def fleet(tmp_path, sites, servers):
    yield from _running(Installation(tmp_path, [["service", name] for name in FLEET], servers, sites()))


@pytest.fixture
def crawlers_only(tmp_path, sites, servers):
    """Two, which are not started yet."""
    yield (crawlers := Installation(tmp_path, [["service", "crawler"]] * 2, servers, sites()))
    crawlers.stop(signal.SIGKILL)


@pytest.fixture(params=["embedded", pytest.param("fleet", marks=pytest.mark.slow)])
def installation(request):
    """The services run the same code as `serve`, so the quick suite repeats only one of its tests on them."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def manual(sites, python_manual):
    """Debian's Python manual on loopback. Calling `edit_a_word` changes one word of a page two links deep."""
    site = sites(folder=python_manual)

    def edit_a_word():
        page = (python_manual / "library/json.html").read_text()
        assert page.count("lightweight data interchange") == 1
        site.pages["/library/json.html"] = page.replace("lightweight data interchange", "heavyweight data interchange")

    site.edit_a_word = edit_a_word
    return site
