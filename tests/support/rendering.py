"""A rendering courier on a real browser, which the tests of one module share."""

import secrets
import time
from ipaddress import ip_network
from urllib.parse import parse_qs

import pytest
import pytest_asyncio

from sitewarden.access import Access
from sitewarden.crawldb.records import Domain, Job
from sitewarden.runtime.guard import Guard
from sitewarden_crawler.courier import Courier, Errand
from sitewarden_crawler.fetch import crawling_session
from sitewarden_crawler.lease import Lease
from sitewarden_crawler.render import Browsers, RenderingCourier
from sitewarden_crawler.robots import RobotsCache
from tests.support.records import VAULT
from tests.support.site import html, redirect, reply
from tools import browser

GUARD = Guard([ip_network("127.0.0.1/32"), ip_network("127.0.0.3/32")])
"""127.0.0.3 is a third party, and 127.0.0.2 is out of bounds."""

on_the_shared_loop = pytest.mark.asyncio(loop_scope="module")


def scripted(code, markup=""):
    """A page whose script can `say` things in its main text."""
    say = "const say = text => document.querySelector('#out').append(text + ';');"
    return html(f"<span id=out></span></p>{markup}<script>{say}{code}</script><p>")


def javascript(code, **headers):
    return reply(body=code, content_type="text/javascript", **headers)


def said(capture):
    return capture.body.decode().partition('<span id="out">')[2].partition("</span>")[0].split(";")[:-1]


PASSWORD = "hunter two"
SIGN_IN = [{"fill": "#name", "value": "Ada"}, {"fill": "#password", "value": PASSWORD}, {"click": "text=Sign in"}]


class Members:
    """Makes `/` and `/berths` pages behind a login, which is kept in a cookie and in both kinds of storage."""

    FORM = html(
        "<form method=post action=/login onsubmit=\"localStorage.name = who.value; sessionStorage.kind = 'tab'\">"
        "<input id=name name=who><input id=password name=password type=password><button>Sign in</button></form>"
    )

    def __init__(self, site, refusal=None):
        self.logins, self.sessions, self._site = 0, set(), site
        self._refusal = reply(refusal, self.FORM) if refusal else redirect("/login")
        site.pages |= {"/": self._page("home"), "/berths": self._page("berths"), "/login": self._login}

    def _page(self, name):
        page = scripted(
            f"['{name}', localStorage.name, sessionStorage.kind].forEach(say)", "<a href=/berths>berths</a>"
        )
        return lambda request: (reply(body=page) if request.cookies.get("id") in self.sessions else self._refusal)(
            request
        )

    async def _login(self, request):
        if parse_qs(self._site.seen[-1].body.decode()).get("password") != [PASSWORD]:
            return await reply(body=self.FORM)(request)
        self.logins += 1
        self.sessions.add(session := secrets.token_hex())
        return await redirect("/", 303, set_cookie=f"id={session}; HttpOnly; SameSite=Strict")(request)


class Website:
    def __init__(self, browsers, session, url, access, **options):
        self.access = Access.model_validate(access)
        self.job = Job(url=url, customer_id=1, sealed_access=self.access.seal(VAULT), **{"retries": 0} | options)
        self.lease = Lease(None, Domain(name="127.0.0.1"), time.monotonic() + 3600)
        self.lease.bucket.rate = 1000
        self.plain = Courier(session, RobotsCache(), "127.0.0.1", self.lease, 1_000_000)
        self.courier = RenderingCourier(self.plain, browsers)

    async def get(self, url=None, stays=None, via=()):
        self.errand = Errand((url or self.job.url, *via), self.job, self.access, stays)
        return await self.courier.get(self.errand)

    @property
    def notes(self):
        return self.errand.extras.notes


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browsers():
    async with Browsers(GUARD, pages_at_once=2, executable=browser.executable()) as browsers:
        yield browsers


@pytest_asyncio.fixture(loop_scope="module")
async def website(browsers):
    async with crawling_session(GUARD) as session:

        def make(url, browsers=browsers, timeout=10, retries=0, **access):
            return Website(browsers, session, url, access, timeout=timeout, retries=retries)

        yield make
