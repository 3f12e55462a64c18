"""A customer with one of everything, really crawled, and with a word of its own in all of it."""

import itertools
from dataclasses import dataclass, field

import zstandard

from sitewarden.catalog.accounts.roles import Role
from sitewarden.catalog.accounts.sessions import Holder
from sitewarden.clock import utc_now
from sitewarden.crawldb.records import Body
from sitewarden.deliveries import Delivery, Parcel
from sitewarden.ids import random_id
from tests.support.accounts import Browser
from tests.support.site import Site, html, reply
from tests.support.waiting import until

WORDS = ["anchor", "buoy", "cleat", "dinghy", "ebb", "fathom", "galley", "hull", "jetty", "keel", "lee", "mast"]
MAX_CHECKS = 12


@dataclass
class Tenant:
    api: object
    customer_id: int
    word: str
    site: Site
    tokens: dict = field(default_factory=dict)
    browsers: dict = field(default_factory=dict)
    things: dict = field(default_factory=dict)

    async def __call__(self, method, path, body=None):
        return await self.api(method, path, body, token=self.tokens[Role.ADMINISTRATOR])

    async def first(self, path):
        return (await self("GET", path))["items"][0]

    async def sign_in(self, role):
        self.browsers[role] = await Browser(self.api).with_token(self.tokens[role])

    async def settle(self):
        """A crawler must be running."""
        catalog = self.api.backend.catalog
        for role in Role:
            user = (await catalog.users.add(self.customer_id, f"{self.word}-{role}", role, None)).user
            _, self.tokens[role] = await catalog.tokens.add(self.customer_id, self.word, role, user.id)
            self.things[role] = user.id
            await self.sign_in(role)
        channel = await self.thing("new_channel")
        settings = {"name": self.word, "tags": [self.word], "notify": [{"channel_id": channel}], "rate": 50}
        settings |= {"url": self.site.url(), "frequency": "manual", "extract": {"title": "title"}}
        website = (await self("POST", "/websites", settings))["id"]
        at, run = f"/websites/{website}", await self._crawl(website)
        page = (await self.first(f"{at}/pages"))["key"]
        newer, older, *_ = (one["id"] for one in (await self("GET", f"{at}/pages/{page}/snapshots"))["items"])
        feed = await self("POST", "/feeds", {"website_id": website})
        self.things |= {
            "customer": self.customer_id,
            "website": website,
            "channel": channel,
            "run": run,
            "page": page,
            "snapshot": newer,
            "older": older,
            "url": self.site.url(),
            "tag": self.word,
            "feed_url": feed["url"],
            "user": self.things[Role.EDITOR],
            "change": (await self.first("/changes?type=text_changed&min_severity=low"))["id"],
            "rule": (await self.first(f"{at}/rules"))["id"],
            "item": (await self.first(f"{at}/inventory"))["id"],
            "rendered": await self._with_screenshot(newer),
            "original": await self.thing("new_original"),
            "delivery": await self._delivery(website, channel, run),
        }

    async def _crawl(self, website):
        fetches = itertools.count()

        async def front_page(request):
            turn = next(fetches) * 5
            saying = " ".join(WORDS[(turn + step) % len(WORDS)] for step in range(4))
            text = f"A berth at {self.word} costs €{fee}.00 a night.</p><h2>Saying</h2><p>Today: {saying}."
            head = f'<script src="/{self.word}.js"></script>'
            return await reply(body=html(text, title=self.word, head=head))(request)

        async def closed():
            return (await self.api.backend.db.runs.get(run)).closed

        self.site.pages |= {"/": front_page, "/hook": reply(204)}
        for check in range(MAX_CHECKS):
            fee = 30 if check else 20
            run = (await self("POST", f"/websites/{website}/crawl"))["crawl_run_id"]
            await until(closed)
            if (await self("GET", f"/websites/{website}/rules"))["items"]:
                return run
        raise AssertionError("the saying was never learned as noise")

    async def _with_screenshot(self, snapshot_id):
        snapshots = self.api.backend.db.snapshots
        snapshot, picture = (await snapshots.get_many([snapshot_id]))[snapshot_id], random_id()
        await snapshots.add_bodies([Body(picture, snapshot.website_id, zstandard.compress(self.word.encode()))])
        await snapshots.add([copy := snapshot.model_copy(update={"id": random_id(), "screenshot_id": picture})])
        return copy.id

    async def _delivery(self, website, channel, run):
        ids = {"customer_id": self.customer_id, "website_id": website, "channel_id": channel, "crawl_run_id": run}
        times = dict.fromkeys(("created_at", "next_attempt_at"), utc_now())
        delivery = Delivery(delivery_id=random_id(), status="failed", event_id=self.word, **ids, **times)
        await self.api.backend.catalog.deliveries.add([Parcel(delivery, b"")])
        return delivery.delivery_id

    async def thing(self, name):
        """One whose name starts with `new_` is made each time, to be used up."""
        made = {
            "new_website": ("/websites", {"url": self.site.url("/new"), "frequency": "manual"}),
            "new_channel": ("/channels", {"kind": "webhook", "name": self.word, "url": self.site.url("/hook")}),
            "new_feed": ("/feeds", {}),
            "new_user": ("/users", {"name": f"{self.word}-{random_id()}"}),
            "new_customer": ("/customers", {"name": self.word}),
            "new_original": ("/originals", {"name": self.word, "text": " ".join([self.word, *WORDS] * 5)}),
        }
        if name in made:
            return (await self("POST", *made[name]))["id"]
        return await getattr(self, f"_{name}")() if name.startswith("new_") else self.things[name]

    async def _new_run(self):
        return (await self("POST", f"/websites/{self.things['website']}/crawl"))["crawl_run_id"]

    async def _new_token(self):
        tokens = self.api.backend.catalog.tokens
        return (await tokens.add(self.customer_id, self.word, Role.VIEWER, self.things[Role.VIEWER]))[0].id

    async def _new_session(self):
        sessions = self.api.backend.catalog.sessions
        secret = await sessions.open(Holder(self.customer_id, self.things[Role.VIEWER]), "", self.word)
        return (await sessions.live(secret)).id

    async def _new_preview(self):
        page = await self.browsers[Role.EDITOR].open("/import")
        form = {"csrf": page.values("[name=csrf]", "value")[0], "pasted": self.site.url("/imported")}
        return (await page.open("/import", method="POST", data=form)).values("[name=preview]", "value")[0]
