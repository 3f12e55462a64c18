"""Where a rendered page may connect, where its website's credentials go, and how steps sign in."""

import re
import select
import socket

import pytest
from aiohttp import web

from sitewarden.runtime.proxy import GuardedProxy
from sitewarden_crawler.fetch import FetchError
from tests.support.records import LOOPBACK
from tests.support.rendering import (
    PASSWORD,
    SIGN_IN,
    Members,
    javascript,
    on_the_shared_loop,
    said,
    scripted,
)
from tests.support.site import html, redirect, reply

pytestmark = on_the_shared_loop

EVERY_ROUTE = """
    const url = 'http://TARGET/', ignore = () => {};
    fetch(url).catch(ignore); fetch('https://TARGET/').catch(ignore); fetch('/bounce').catch(ignore);
    navigator.sendBeacon(url); new EventSource(url); new WebSocket('ws://TARGET/'); open(url);
    const worker = `fetch('${url}').catch(() => {}); new WebSocket('ws://TARGET/')`;
    new Worker(URL.createObjectURL(new Blob([worker]))); new SharedWorker('/worker.js');
    navigator.serviceWorker.register('/worker.js').catch(ignore);
    new WebTransport('https://TARGET/').ready.catch(ignore);
    const turn = {urls: ['turn:TARGET?transport=tcp', 'turn:TARGET'], username: 'a', credential: 'b'};
    const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:TARGET'}, turn]});
    peer.createDataChannel('x'); peer.setLocalDescription();
    fetch('file://FILE').then(r => r.text()).then(say, ignore);
    setTimeout(() => say('tried'), 1000)"""
EVERY_TAG = """
    <img src=http://TARGET/><script async src=http://TARGET/></script><iframe src=http://TARGET/></iframe>
    <iframe src=/bounce></iframe><object data=http://TARGET/></object><video src=http://TARGET/></video>
    <link rel=prefetch href=http://TARGET/p><link rel=preconnect href=http://TARGET/><link rel=stylesheet href=/bounce>
    <script type=speculationrules>{"prefetch": [{"urls": ["http://TARGET/s", "/bounce"]}]}</script>
    <iframe src=file://FILE></iframe><script src=file://FILE></script>"""


@pytest.fixture
def out_of_bounds():
    """Its address, and a function that says by which protocols it was reached."""
    with socket.create_server(("127.0.0.2", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(tcp.getsockname())

        def reached():
            return [each.type.name for each in select.select([tcp, udp], [], [], 0)[0]]

        yield f"127.0.0.2:{tcp.getsockname()[1]}", reached


async def test_an_address_that_is_not_allowed_is_reached_by_no_route(sites, website, out_of_bounds, tmp_path):
    (target, reached), site, third, file = out_of_bounds, sites(), sites("127.0.0.3"), tmp_path / "local.js"
    file.write_text("say('a local file')")
    code, markup = (text.replace("TARGET", target).replace("FILE", str(file)) for text in (EVERY_ROUTE, EVERY_TAG))
    for server in (site, third):
        server.pages |= {
            "/": scripted(code, markup + (f"<iframe src={third.url()}></iframe>" if server is site else "")),
            "/bounce": redirect(f"http://{target}/"),
            "/worker.js": javascript(f"fetch('http://{target}/'); new WebSocket('ws://{target}/')"),
        }
    watched = website(site.url())
    assert said(await watched.get()) == ["tried"]
    assert third.requests("/bounce")
    assert reached() == []
    assert any("from 127.0.0.2 was not loaded: refused: 127.0.0.2 is not a public" in note for note in watched.notes)


async def socket_that_greets(request):
    await (connection := web.WebSocketResponse()).prepare(request)
    await connection.send_str("by socket")
    await connection.receive()
    return connection


@pytest.mark.slow
async def test_sockets_workers_and_frames_work_and_all_goes_through_the_websites_proxy(sites, website):
    class Meter:
        def __init__(self):
            self.hosts = []

        def admits(self, host):
            self.hosts.append(host)
            return host.startswith("127.")

        def carries(self, size):
            return True

    site, third, meter = sites(), sites("127.0.0.3"), Meter()
    code = f"""onmessage = new Worker('/worker.js').onmessage = event => say(event.data);
        new WebSocket('ws://127.0.0.1:{site.port}/socket').onmessage = onmessage; setTimeout(() => 0, 1000)"""
    site.pages |= {
        "/": scripted(code, f"<iframe src={third.url()}></iframe>{Members.FORM}"),
        "/socket": socket_that_greets,
        "/worker.js": javascript("fetch('/data').then(r => r.text()).then(postMessage)"),
        "/data": "by worker",
    }
    third.pages |= {"/": "<script src=/frame.js></script>", "/frame.js": javascript("top.postMessage('by frame', '*')")}
    async with GuardedProxy(LOOPBACK, meter=meter) as upstream:
        assert sorted(said(await website(site.url(), proxy=upstream.url).get())) == [
            "by frame",
            "by socket",
            "by worker",
        ]
    assert sorted(meter.hosts) == ["127.0.0.1"] * len(site.seen) + ["127.0.0.3"] * len(third.seen)


async def test_credentials_go_to_their_own_server_only(sites, website):
    site, neighbour, third = sites(), sites(), sites("127.0.0.3")
    code = f"""fetch('/api'); fetch('/bounce', {{mode: 'no-cors'}});
        fetch('{third.url("/closed")}').then(() => say('read'), () => say('kept from it'))"""
    markup = f"<img src={neighbour.url('/a')}><script src={third.url('/b')}></script>"
    site.pages |= {"/": scripted(code, markup), "/bounce": redirect(third.url("/c"))}
    access = {"headers": {"X-Key": "k"}, "cookies": {"id": "c"}, "basic_auth": {"username": "u", "password": "p"}}
    assert said(await website(site.url(), **access).get()) == ["kept from it"]

    def credentials(seen):
        return [seen.headers.get(name) for name in ("X-Key", "Cookie", "Authorization")]

    assert credentials(site.requests("/api")[0]) == ["k", "id=c", "Basic dTpw"]
    assert sorted(neighbour.paths + third.paths) == ["/a", "/b", "/c", "/closed"]
    assert {value for seen in neighbour.seen + third.seen for value in credentials(seen)} == {None}


async def test_a_login_holds_for_the_websites_other_pages_and_for_no_other_website(site, website):
    members = Members(site)
    watched = website(site.url(), steps=SIGN_IN)
    capture = await watched.get()
    assert (said(capture), capture.url) == (["home", "Ada", "tab"], site.url())
    assert said(await watched.get(site.url("/berths"))) == ["berths", "Ada", "tab"]
    assert members.logins == 1
    assert (await website(site.url()).get(site.url("/berths"))).url == site.url("/login")


@pytest.mark.slow
async def test_a_crawler_without_the_login_signs_in_and_again_when_it_ends(site, website):
    members = Members(site)
    watched = website(site.url(), steps=SIGN_IN)
    assert said(await watched.get(site.url("/berths")))[0] == "berths"
    members.sessions.clear()
    assert said(await watched.get(site.url("/berths")))[0] == "berths"
    assert members.logins == 2


@pytest.mark.slow
async def test_a_redirect_to_a_form_out_of_scope_is_a_sign_that_the_login_ended(sites, website):
    site, accounts = sites(), sites()
    form = "<form action=/enter><input id=password type=password><button>Sign in</button></form>"
    sessions = iter("12")

    async def enter(request):
        return await redirect(site.url(), set_cookie=f"id={next(sessions)}")(request)

    def members_with(*valid):
        inside, outside = reply(body=scripted("say('in')")), redirect(accounts.url())
        return lambda request: (inside if request.cookies.get("id") in valid else outside)(request)

    accounts.pages |= {"/": html(form), "/enter?": enter, "/enter": enter}
    site.pages |= {"/": members_with("1", "2"), "/berths": members_with("2")}
    watched = website(site.url(), steps=SIGN_IN[1:])
    await watched.get()
    assert said(await watched.get(site.url("/berths"), stays=lambda url: url.startswith(site.origin))) == ["in"]


@pytest.mark.slow
async def test_a_login_form_may_come_with_a_refusal(site, website):
    Members(site, refusal=403)
    capture = await website(site.url(), steps=SIGN_IN).get()
    assert (capture.status, said(capture)[0]) == (200, "home")


FILL = {"fill": "#password", "value": PASSWORD}


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([FILL, {"click": "#none"}], "step 2 (click '#none') failed: nothing on the page matches it after 2 s"),
        ([FILL | {"fill": "h1"}], "step 1 (fill 'h1') failed: Error: Element is not an <input>"),
        ([FILL | {"fill": "a[["}], "step 1 (fill 'a[[') failed: Unexpected token"),
        ([FILL, {"click": "#lost"}], "step 2 (click '#lost') failed: HTTP 404 Not Found"),
        ([FILL, {"click": "#away"}], "step 2 (click '#away') failed: it leads to another domain, 127.0.0.3"),
        ([FILL, {"click": "#again"}], "step 2 (click '#again') failed: the password field is still there"),
    ],
)
async def test_a_step_that_fails_says_why_and_not_what_was_typed(sites, website, steps, reason):
    site, third = sites(), sites("127.0.0.3")
    site.pages["/"] = html(
        "<form method=post><input id=password name=p type=password><button id=again>in</button>"
        f"<button id=lost formaction=/lost>in</button><button id=away formaction={third.url()}>in</button></form>"
    )
    with pytest.raises(FetchError) as failed:
        await website(site.url(), steps=steps, timeout=2 if "after 2 s" in reason else 10).get()
    assert str(failed.value).startswith(reason)
    assert PASSWORD not in str(failed.value)
    assert (failed.value.gone, third.seen) == (False, [])


async def test_a_password_that_a_form_puts_into_the_url_is_not_in_what_is_stored(site, website):
    query = "?name=Ada&p=hunter+two"
    site.pages["/"] = html(
        "<form action=/in><input id=name name=name><input id=password name=p type=password><button>Sign in</button>"
    )
    welcome = html("Welcome", f"/orders{query}&amp;page=2", "/orders?page=3")
    site.pages[f"/in{query}"] = reply(body=welcome, content_location=f"/in{query}")
    capture = await website(site.url(), steps=SIGN_IN).get()
    assert capture.url == site.url("/in")
    assert re.findall(rb'href="(.*?)"', capture.body) == [b"/orders", b"/orders?page=3"]
    assert "hunter" not in str((capture.body, capture.headers, capture.redirects))


async def test_values_are_not_typed_on_a_domain_that_the_start_url_redirects_to(site, website):
    site.pages["/"] = html("<input id=password oninput=\"fetch('/typed')\">")
    watched = website("http://127.0.0.3:1/", steps=[FILL])
    with pytest.raises(FetchError, match=r"values given for http://127\.0\.0\.3:1 do not go there"):
        await watched.get(via=(site.url(),))
    assert site.paths == ["/"]
