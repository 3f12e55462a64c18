import json
from hashlib import sha256

from tests.support.dashboard import HOSTILE, signed_in
from tests.support.site import html, in_turn, reply

INVENTORY = "/websites/1/inventory"


def script(code):
    return reply(body=code, content_type="text/javascript")


async def items(watched, **query):
    found = (await watched.api("GET", INVENTORY, params=query))["items"]
    return {(item["address"] or item["excerpt"]).removeprefix(watched.site.origin): item for item in found}


async def test_it_lists_every_script_and_form_target_once_whatever_the_rules_hide(watched, site):
    def page(name, *links):
        return html(
            f"{name}</p><script src='/app.js?v=3' integrity=sha384-x></script><form method=post></form>"
            f"<script>track({{page: '{name}'}})</script><script type=application/json>[]</script>"
            "<div class=pay><script src=https://pay.example/v3></script><form action=https://pay.example/c></form></div>",
            *links,
        )

    await watched.check({"/": page("Home", "/a"), "/a": page("Dues")}, max_depth=1, ignore=[".pay"])
    found = await items(watched)
    assert {name: (item["kind"], item["party"], item["page_url"]) for name, item in found.items()} == {
        "https://pay.example/c": ("form", "third", site.url("/")),
        "https://pay.example/v3": ("script", "third", site.url("/")),
        "/": ("form", "first", site.url("/")),
        "/app.js?v=3": ("script", "first", site.url("/")),
        "track({page: 'Home'})": ("inline_script", "first", site.url("/")),
    }
    assert found["track({page: 'Home'})"]["sha256"] == sha256(b"track({page: 'Home'})").hexdigest()
    assert found["/app.js?v=3"]["integrity"] == "sha384-x"
    await watched.check({"/a": page("Dues", "/").replace("/v3", "/v4")})
    await watched.check({"/a": page("Dues", "/").replace("/v3", "/v5")})
    assert [*await items(watched, search="PAY.example/v", in_use="true")] == [
        f"https://pay.example/v{n}" for n in (3, 5)
    ]


async def test_an_unchanged_page_renews_the_last_sight_and_a_dropped_script_keeps_it(watched):
    sights = []
    for markup in ("<script src=/a.js></script>", "<script src=/a.js></script>", "", "", "<script src=/a.js></script>"):
        await watched.check({"/": html(markup)})
        sights.append((await items(watched))["/a.js"])
    first, second, third, fourth, fifth = (item["last_seen_at"] for item in sights)
    assert first < second == third == fourth < fifth
    assert [item["in_use"] for item in sights] == [True, True, False, False, True]
    assert len({item["first_seen_at"] for item in sights}) == 1


async def test_a_script_that_only_a_second_fetch_had_is_listed_as_no_longer_there(watched):
    await watched.check({"/": html("Dues are low.")})
    await watched.check({"/": in_turn(html("Dues are high."), html("Dues are high.<script src=/skim.js></script>"))})
    assert (await items(watched))["/skim.js"]["in_use"] is False


async def test_an_approval_holds_for_the_body_that_was_approved(api, watched):
    await watched.check(
        {"/": html("<script src=/app.1a2b3c4d.js></script>"), "/app.1a2b3c4d.js": script("pay()")}, watch_scripts=True
    )
    (item,) = (await items(watched)).values()
    assert (item["status"], item["sha256"], item["is_watched"]) == ("unreviewed", sha256(b"pay()").hexdigest(), True)
    approve = f"{INVENTORY}/{item['id']}/approve"
    await api("POST", approve, {"reason": "  "}, expect=422)
    approved = await api("POST", approve, {"reason": "It takes the payment.", "sha256": item["sha256"]})
    assert (approved["status"], approved["decision"]["reason"]) == ("approved", "It takes the payment.")
    assert approved["decision"]["by"]

    async def status_after(pages):
        await watched.check(pages)
        (now,) = (await items(watched, in_use="true")).values()
        return now["status"]

    assert await status_after({"/app.1a2b3c4d.js": script("pay(); steal()")}) == "changed"
    await api("POST", approve, {"reason": "It looked fine.", "sha256": item["sha256"]}, expect=409)
    visitor = await (await signed_in(api)).open(INVENTORY)
    assert (await visitor.follow("See what changed")).texts("ins") == ["; steal()"]
    assert await status_after({"/app.1a2b3c4d.js": script("pay()")}) == "approved"
    for name, code, status in (("/app.5e6f7a8b.js", "pay()", "approved"), ("/app.9c0d1e2f.js", "pay(2)", "changed")):
        assert await status_after({"/": html(f"<script src={name}></script>"), name: script(code)}) == status


async def test_an_inline_script_keeps_its_approval_through_tokens_but_not_through_another_address(api, watched):
    async def statuses(token, path):
        await watched.check({"/": html(f"<script>send('{path}', {{nonce: '{token}'}})</script>")})
        return [item["status"] for item in (await items(watched, in_use="true")).values()]

    assert await statuses("a1B2c3D4e5F6g7", "https://pay.example/c") == ["unreviewed"]
    (item,) = (await items(watched)).values()
    await api("POST", f"{INVENTORY}/{item['id']}/approve", {"reason": "It starts the payment."})
    assert await statuses("h8I9j0K1l2M3n4", "https://pay.example/c") == ["approved"]
    assert await statuses("h8I9j0K1l2M3n4", "https://collect.example/c") == ["unreviewed"]


async def test_the_dashboard_approves_and_revokes_and_the_exports_carry_no_formula(api, watched):
    await watched.check({"/": html("<script>+cmd('calc')</script>")})
    visitor = await (await (await signed_in(api)).open(INVENTORY)).press("Approve", reason=f"=A1{HOSTILE}")
    assert (visitor.texts("article .status"), visitor.texts("q")) == (["Approved"], [f"=A1{HOSTILE}"])
    (row,) = await watched.rows(f"{INVENTORY}/export")
    assert (row["status"], row["excerpt"], row["reason"][:4]) == ("approved", "'+cmd('calc')", "'=A1")
    assert (await visitor.press("Revoke")).texts("article .status") == ["Revoked"]
    (item,) = json.loads(await (await watched.download(f"{INVENTORY}/export?format=json")).text())["items"]
    assert [decision["approved"] for decision in item["decisions"]] == [True, False]


async def test_an_address_that_is_no_url_is_listed_as_it_is_written(watched):
    addresses = {"http://[bad", "https://", "data:,f()", "mailto:office@harbour.example"}
    await watched.check(
        {"/": html("".join(f"<script src='{a}'></script><form action='{a}'></form>" for a in addresses))}
    )
    assert set(await items(watched)) == addresses
