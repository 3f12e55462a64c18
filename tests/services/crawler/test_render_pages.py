"""What comes out of the browser, and that its documents obey what a plain fetch obeys."""

import asyncio
import ssl
import time

import pytest
import trustme
from aiohttp import web

from sitewarden_crawler.courier import Elsewhere, Forbidden
from sitewarden_crawler.fetch import FetchError
from sitewarden_crawler.render import allowance
from tests.support.rendering import javascript, on_the_shared_loop, said, scripted
from tests.support.site import html, redirect, reply, silent

pytestmark = on_the_shared_loop


async def test_the_page_is_what_its_scripts_build(site, website):
    async def echo(request):
        return web.Response(text=f"{request.method} {site.seen[-1].body.decode()}")

    code = """say('at once');
        fetch('/api', {method: 'POST', body: 'tide'}).then(r => r.text()).then(say)
            .then(() => setTimeout(() => say('late'), 600))"""
    page = reply(body=scripted(code), etag='"1"', last_modified="Mon, 01 Jan 2024 00:00:00 GMT", x_frame_options="DENY")
    site.pages |= {"/": redirect("/page", set_cookie="gate=1"), "/page": page, "/api": echo}
    watched = website(site.url())
    capture = await watched.get()
    assert said(capture) == ["at once", "POST tide", "late"]
    assert (capture.url, capture.redirects, capture.status) == (site.url("/page"), (site.url(),), 200)
    assert [capture.header(name) for name in ("x-frame-options", "etag", "last-modified")] == ["DENY", None, None]
    assert site.paths == ["/", "/page", "/api"]
    assert site.requests("/api")[0].headers["Cookie"] == "gate=1"
    assert {seen.headers["User-Agent"].partition("/")[0] for seen in site.seen} == {"Sitewarden"}
    assert watched.errand.extras.screenshot.startswith(b"\xff\xd8\xff")
    assert watched.notes == []


@pytest.mark.parametrize(
    ("head", "encoding"), [("<meta charset=windows-1251>", "cp1251"), ("", "utf-8")], ids=["declared", "unlabelled"]
)
@pytest.mark.slow
async def test_it_comes_out_in_utf8(site, website, head, encoding):
    site.pages["/"] = reply(body=html("Причал закрыт", head=head).encode(encoding), content_type="text/html")
    capture = await website(site.url()).get()
    assert "Причал закрыт" in capture.body.decode()
    assert b"1251" not in capture.body
    assert capture.header("content-type") == "text/html; charset=utf-8"


async def test_shadow_trees_and_scripts_that_left_are_in_it_whatever_the_page_does(site, website):
    code = """
        host.attachShadow({mode: 'closed'}).innerHTML = '<style>p{display:none}</style><b>Berth <slot></slot></b>';
        const added = Object.assign(document.createElement('script'), {src: '/skim.js'});
        document.head.append(added); added.remove();
        import('/module.js');
        history.pushState(0, '', '/moved/');
        Object.defineProperty(Node.prototype, 'childNodes', {get: () => []})"""
    markup = "<div id=host>seven</div><form action=/pay><input name=childNodes></form><a href=on>on</a>"
    site.pages |= {"/": scripted(code, markup), "/skim.js": javascript(""), "/module.js": javascript("")}
    text = (await website(site.url()).get()).body.decode()
    assert '<div id="host"><b>Berth seven</b></div><form action="/pay"><input name="childNodes"></form>' in text
    assert f'<a href="{site.url("/moved/on")}">' in text
    assert '<script src="/skim.js"></script>' in text
    assert f'<script src="{site.url("/module.js")}"></script>' in text


@pytest.mark.parametrize(
    ("kind", "body"), [("application/json", b'{"a": "<b>"}'), ("application/pdf", b"%PDF-1.4"), ("text/html", b"[1]")]
)
async def test_another_format_comes_as_the_plain_fetch_gives_it(site, website, kind, body):
    site.pages["/"] = reply(body=body, content_type=kind)
    capture = await website(site.url()).get()
    assert (capture.body, capture.header("content-type")) == (body, kind)


@pytest.mark.slow
async def test_a_redirect_by_script_is_a_redirect(site, website):
    site.pages |= {
        "/": scripted("fetch('/poll'); document.cookie = 'seen=1'; setTimeout(() => location = '/gate', 50)"),
        "/poll": silent,
        "/gate": redirect("/end"),
        "/end": scripted("say(document.cookie)"),
    }
    watched = website(site.url())
    watched.lease.bucket.rate = 2
    capture = await watched.get()
    assert (capture.url, capture.redirects) == (site.url("/end"), (site.url(), site.url("/gate")))
    assert said(capture) == ["seen=1"]
    assert watched.notes == []
    assert site.requests("/end")[0].at - site.requests("/gate")[0].at > 0.4


async def test_a_redirect_by_script_keeps_to_the_scope_the_lease_and_robots_txt(sites, website):
    site, other = sites(), sites("127.0.0.3")
    site.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/away": scripted(f"location = '{other.url()}'"),
        "/in": scripted("location = '/private'"),
    }
    watched = website(site.url())
    capture = await watched.get(site.url("/away"), stays=lambda url: url.startswith(site.origin))
    assert (capture.status, capture.header("location"), capture.body) == (302, other.url(), b"")
    with pytest.raises(Elsewhere) as moved:
        await watched.get(site.url("/away"))
    assert moved.value.via == (other.url(),)
    with pytest.raises(Forbidden):
        await watched.get(site.url("/in"))
    assert (other.seen, site.requests("/private")) == ([], [])


@pytest.mark.slow
async def test_a_page_that_reloads_itself_for_ever_is_read(site, website):
    site.pages["/"] = scripted("say('open'); onload = () => location.reload()")
    capture = await website(site.url()).get()
    assert (said(capture), capture.redirects, site.paths) == (["open"], (), ["/", "/"])


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("location = '/missing'", "HTTP 404"),
        ("say('x'.repeat(1_000_001))", "too large"),
        ("location = URL.createObjectURL(new Blob(['x'], {type: 'text/html'}))", "leaves for a blob: URL"),
    ],
)
@pytest.mark.slow
async def test_a_page_that_ends_badly_fails_with_the_reason(site, website, code, reason):
    site.pages["/"] = scripted(code)
    with pytest.raises(FetchError, match=reason):
        await website(site.url()).get()


async def test_a_429_for_a_resource_pauses_the_domain(site, website):
    site.pages |= {"/": scripted("fetch('/api')"), "/api": reply(429, retry_after="30")}
    watched = website(site.url())
    with pytest.raises(FetchError, match="HTTP 429") as failed:
        await watched.get()
    assert failed.value.transient
    assert watched.lease.bucket.paused_until > time.time() + 20


@pytest.mark.slow
async def test_a_page_whose_own_data_is_down_is_retried_and_at_last_noted(site, website):
    site.pages |= {"/": scripted("fetch('/api').then(r => say(r.status))"), "/api": reply(503)}
    with pytest.raises(FetchError, match="HTTP 503") as failed:
        await website(site.url(), retries=1).get()
    assert failed.value.transient
    watched = website(site.url())
    assert said(await watched.get()) == ["503"]
    assert watched.notes == ["a resource from 127.0.0.1 was not loaded: HTTP 503 Service Unavailable"]


@pytest.mark.slow
async def test_a_request_that_never_ends_does_not_keep_the_page_from_being_read(site, website):
    site.pages |= {"/": scripted("say('here'); (function poll() { fetch('/poll').catch(poll) })()"), "/poll": silent}
    watched = website(site.url(), timeout=1.5)
    assert said(await watched.get()) == ["here"]
    assert "it was read after 1.5 s, while it still waited for 127.0.0.1" in watched.notes


async def test_the_ca_bundle_holds_for_the_page_and_its_resources(sites, website):
    authority, serving = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(serving)
    site = sites(tls=serving)
    site.pages |= {"/": scripted("", "<script defer src=/a.js></script>"), "/a.js": javascript("say(isSecureContext)")}
    capture = await website(site.url(), ca_bundle=authority.cert_pem.bytes().decode()).get()
    assert said(capture) == ["true"]
    assert capture.certificate.issuer.startswith("trustme")
    with pytest.raises(FetchError, match="certificate"):
        await website(site.url()).get()


async def test_requests_past_the_allowance_are_refused_and_pictures_first(site, website, monkeypatch):
    async def slow(request):
        await asyncio.sleep(0.05)
        return web.Response()

    monkeypatch.setattr(allowance, "MAX_REQUESTS", 30)
    site.pages = {f"/{kind}{n}": slow for kind in ("picture", "data") for n in range(40)}
    pictures = "".join(f"<img src=/picture{n}>" for n in range(40))
    site.pages["/"] = scripted("onload = () => { for (let n = 0; n < 40; n++) fetch('/data' + n) }", pictures)
    watched = website(site.url())
    await watched.get()
    assert [sum(kind in path for path in site.paths) for kind in ("picture", "data")] == [20, 10]
    assert site.most_at_once <= allowance.AT_ONCE
    assert watched.notes == [
        "it used up its allowance of 20 requests, so further pictures and fonts were not loaded",
        "it used up its allowance of 30 requests, so further resources were not loaded",
    ]


async def test_bytes_past_the_allowance_are_refused(site, website, monkeypatch):
    monkeypatch.setattr(allowance, "MAX_BYTES", 1_000_000)
    code = "(async () => { for (let n = 0; n < 4; n++) say(await fetch('/big').then(r => r.ok, () => false)) })()"
    site.pages |= {"/": scripted(code), "/big": "x" * 400_000}
    watched = website(site.url())
    assert said(await watched.get()) == ["true", "true", "false", "false"]
    assert watched.notes == ["it used up its allowance of 1,000,000 bytes, so further resources were not loaded"]


@pytest.mark.slow
async def test_static_files_are_fetched_once_for_many_pages_and_data_each_time(site, website):
    site.pages |= {
        "/": scripted("fetch('/data')", "<script defer src=/app.js></script><script defer src=/live.js></script>"),
        "/app.js": javascript("say('app')", cache_control="max-age=60"),
        "/live.js": javascript("say('live')"),
        "/data": reply(cache_control="max-age=60"),
    }
    watched = website(site.url())
    assert [said(await watched.get()) for _ in range(2)] == [["app", "live"]] * 2
    assert [len(site.requests(path)) for path in ("/app.js", "/live.js", "/data")] == [1, 2, 2]
