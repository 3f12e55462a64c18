import json

import pytest
from standardwebhooks import Webhook

from sitewarden.vault import Vault
from tests.support.providers import SmsGateway
from tests.support.site import reply

KINDS = [
    {"kind": "webhook", "url": "https://hooks.example/T0KEN"},
    {"kind": "email", "to": "ana@bücher.example"},
    {"kind": "sms", "url": "smseagle://T0KEN@gateway.example/+15555550123"},
    {"kind": "apprise", "url": "ntfys://ntfy.example/T0KEN"},
]


async def test_each_kind_is_shown_without_its_secrets(api):
    made = [await api("POST", "/channels", kind, expect=201) for kind in KINDS]
    listed = (await api("GET", "/channels"))["items"]
    assert [channel["url"] or channel["to"] for channel in listed] == [
        "https://hooks.example/********",
        "ana@xn--bcher-kva.example",
        "smseagle://********",
        "ntfys://********",
    ]
    assert made[1:] == listed[1:]
    assert await api("GET", f"/channels/{made[0]['id']}") == listed[0]
    assert "secret" not in listed[0]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"kind": "pigeon"}, "kind"),
        ({"kind": "sms"}, "needs `url`"),
        (KINDS[1] | {"url": "ntfy://T0KEN"}, "has no `url`"),
        (KINDS[2] | {"secret": "whsec_" + "QUJD" * 8}, "has no `secret`"),
        ({"kind": "email", "to": "ana@example.com\r\nBcc: bo@example.com"}, "one address"),
        ({"kind": "email", "to": "ana@example.com, bo@example.com"}, "one address"),
        ({"kind": "webhook", "url": "ftp://hooks.example/T0KEN"}, "http or https"),
        ({"kind": "apprise", "url": "T0KEN"}, "one Apprise URL"),
        ({"kind": "apprise", "url": "ntfy://" + "a" * 10_000}, "at most"),
        ({"kind": "apprise", "url": "syslog://T0KEN"}, "url: syslog:// is not allowed"),
    ],
)
async def test_a_bad_channel_is_refused_with_its_cause(api, body, cause):
    problem = await api("POST", "/channels", body, expect=422)
    assert (cause in problem["detail"], "T0KEN" in json.dumps(problem)) == (True, False)


async def test_an_edit_keeps_what_it_leaves_out_or_sends_back_masked(api, site):
    site.pages["/first"] = site.pages["/second"] = reply()
    made = await api("POST", "/channels", {"kind": "webhook", "url": site.url("/first")})
    path = f"/channels/{made['id']}"
    renamed = await api("PATCH", path, await api("GET", path) | {"name": "Pier"})
    assert (renamed["name"], "secret" in renamed) == ("Pier", False)
    assert (await api("POST", f"{path}/test"))["delivered"]
    await api("PATCH", path, {"url": site.url("/second")})
    await api("POST", f"{path}/test")
    assert site.paths == ["/first", "/second"]
    assert Webhook(made["secret"]).verify(site.seen[1].body, dict(site.seen[1].headers))["changes"][0]["type"] == "test"
    for patch in ({"kind": "sms"}, {"to": "ana@example.com"}, {"url": "https://other.example/********"}):
        await api("PATCH", path, patch, expect=422)


async def test_a_test_shows_the_providers_error_and_is_rationed(api):
    with SmsGateway() as gateway:
        path = f"/channels/{(await api('POST', '/channels', {'kind': 'sms', 'url': gateway.channel_url}))['id']}/test"
        assert await api("POST", path) == {"delivered": True, "error": None, "transient": None}
        gateway.pages[gateway.PATH] = reply(401, '{"error": "gateway-token has expired"}')
        refusal = {"delivered": False, "error": "HTTP 401: ******** has expired", "transient": False}
        assert [await api("POST", path) for _ in range(9)] == [refusal] * 9
        assert "10 tests a minute" in (await api("POST", path, expect=429))["detail"]
        assert (len(gateway.texts), "A test from Sitewarden" in gateway.texts[0]) == (10, True)


async def test_another_customers_channel_does_not_exist(api):
    path = f"/channels/{(await api('POST', '/channels', KINDS[1]))['id']}"
    token = (await api("POST", "/customers", {"name": "Quay"}))["token"]
    for method, route in [("GET", path), ("PATCH", path), ("DELETE", path), ("POST", f"{path}/test")]:
        await api(method, route, {}, token=token, expect=404)


async def test_after_a_change_of_key_a_channel_is_locked_until_it_is_entered_again(api, monkeypatch):
    made = await api("POST", "/channels", KINDS[0])
    path = f"/channels/{made['id']}"
    monkeypatch.setattr(api.backend.catalog.channels, "_vault", Vault("another key, also long enough to be taken"))
    [listed] = (await api("GET", "/channels"))["items"]
    assert (listed["locked"], listed["url"]) == (True, None)
    assert "SITEWARDEN_SECRET_KEY" in (await api("POST", f"{path}/test"))["error"]
    assert "needs `url`" in (await api("PATCH", path, {"name": "Pier"}, expect=422))["detail"]
    again = await api("PATCH", path, {"url": KINDS[0]["url"]})
    assert (again["locked"], again["secret"][:6], again["secret"] == made["secret"]) == (False, "whsec_", False)
