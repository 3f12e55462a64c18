import pytest
import trustme

from sitewarden.access import Access
from sitewarden.websites import WebsiteInput
from tests.support.dashboard import HOSTILE

SITES = """\
defaults:
  frequency: daily
channels:
  - name: Ops
    kind: webhook
    url: https://hooks.example/${HOOK}
websites:
  - name: Shop
    url: https://shop.example/
    only: .price
    headers:
      Authorization: Bearer ${KEY}
    notify:
      - channel: Ops
        quiet_hours: {start: 22:00, end: 07:00}
  - news.example
"""
VARIABLES = {"HOOK": "hidden-hook", "KEY": "hidden-key"}


def apply(api, file, expect=None, variables=VARIABLES, token="admin-token", **options):
    return api("POST", "/configuration", {"file": file, "variables": variables, **options}, expect=expect, token=token)


async def export(api, token="admin-token"):
    async with api.client.get("/api/v1/configuration", headers={"Authorization": f"Bearer {token}"}) as reply:
        assert reply.content_type == "application/yaml"
        return await reply.text()


async def websites(api):
    return (await api("GET", "/websites"))["items"]


async def access(api, number):
    return Access.unseal(api.backend.vault, (await api.backend.catalog.websites.get(number)).sealed_access)


def steps(plan):
    return [(step["action"], step["name"] or step["url"], step["id"]) for step in plan["steps"]]


async def test_a_file_is_planned_applied_and_then_has_nothing_to_do(api):
    preview = await apply(api, SITES, dry_run=True)
    assert steps(preview) == [("add", "Ops", None), ("add", "Shop", None), ("add", "https://news.example/", None)]
    assert (await websites(api), (await api("GET", "/channels"))["items"]) == ([], [])
    plan = await apply(api, SITES)
    shop, news = await websites(api)
    assert [step["id"] for step in plan["steps"][1:]] == [shop["id"], news["id"]]
    assert (shop["frequency"], shop["notify"][0]["quiet_hours"]) == ("1d", {"start": "22:00", "end": "07:00"})
    assert (await access(api, shop["id"])).headers == {"Authorization": "Bearer hidden-key"}
    assert (await api.backend.catalog.channels.get(shop["notify"][0]["channel_id"])).url.endswith("/hidden-hook")
    assert "hidden" not in f"{preview}{plan}"
    again = await apply(api, SITES, prune=True)
    assert (again["steps"], again["unchanged"]) == ([], 2)


async def test_an_export_has_every_field_and_no_secret_and_applying_it_changes_nothing(api):
    channels = [
        {"name": name, "kind": "webhook", "url": "https://hidden.example/"} for name in ("no", "", "Two", "Two")
    ]
    ids = [(await api("POST", "/channels", channel))["id"] for channel in channels]
    everything = {
        **{name: not field.default for name, field in WebsiteInput.model_fields.items() if field.annotation is bool},
        "url": "https://shop.example/?a=${B}",
        "name": f" {HOSTILE}\n\x85e\u0301😀 ",
        "tags": ["null", "007"],
        "frequency": "0 9 * * *",
        "rate": 0.25,
        "timezone": "Europe/Paris",
        "max_depth": 2,
        "max_pages": 7,
        "concurrency": 1,
        "timeout": 2.5,
        "retries": 0,
        "scope": "host",
        "seeds": ["https://shop.example/b"],
        "include": [r"\d+$"],
        "exclude": ["~"],
        "only": ["#price"],
        "ignore": ["text:a: b"],
        "mute": [".clock"],
        "matters": ["#stock"],
        "alert_when": ["below:10"],
        "extract": {"title": "h1"},
        "retention": {"max_days": 0},
        "headers": {"X-Key": "hidden", "User-Agent": "${NOT_A_VARIABLE} $${"},
        "cookies": {"a": "hidden"},
        "basic_auth": {"username": "ada", "password": "hidden"},
        "proxy": "http://ada:hidden@proxy.example",
        "ca_bundle": trustme.CA().cert_pem.bytes().decode(),
        "steps": [{"fill": "#a", "value": "hidden"}, {"wait": 2}, {"wait": "#b"}],
        "notify": [{"channel_id": number, "digest": "daily", "digest_at": "17:30"} for number in ids],
    }
    assert everything.keys() == WebsiteInput.model_fields.keys()
    for website in (everything, {"url": "a.example"}, {"url": "a.example"}, {"url": "a.example", "max_depth": 1}):
        await api("POST", "/websites", website)
    before, secrets, file = await websites(api), await access(api, 1), await export(api)
    assert "hidden" not in file
    plan = await apply(api, file, prune=True)
    assert (plan["steps"], plan["unchanged"], await websites(api)) == ([], 4, before)

    [step] = (await apply(api, file.replace("rate: 0.25", "rate: 3")))["steps"]
    assert step["differences"] == [{"field": "rate", "old": 0.25, "new": 3}]
    assert (await websites(api), await access(api, 1)) == ([before[0] | {"rate": 3}, *before[1:]], secrets)

    for website in before:
        await api("DELETE", f"/websites/{website['id']}")
    await apply(api, file[file.index("websites:") :].replace("********", "hidden"))
    again = (await websites(api))[0]
    assert [name for name in everything if again[name] != before[0][name]] == []
    assert await access(api, again["id"]) == secrets


@pytest.mark.parametrize("into", ["mute", "matters"])
async def test_a_rule_from_a_click_goes_only_if_the_file_gives_that_list_and_is_told_of_either_way(api, into):
    await apply(api, SITES)
    await api("POST", "/websites/1/rules/add", {"into": into, "rule": ".clock"})
    lacking = f"1 `{into}` rule that the file lacks, such as '.clock'"
    plan = await apply(api, SITES)
    assert (plan["steps"], plan["warnings"][0].partition(";")[0]) == ([], f"line 8: website 1 keeps {lacking}")
    await apply(api, SITES.replace("daily", "weekly"))
    assert [(each["frequency"], each[into]) for each in await websites(api)] == [("1w", [".clock"]), ("1w", [])]
    assert (await apply(api, await export(api)))["warnings"] == []
    plan = await apply(api, SITES.replace("frequency: daily", f"{into}: []"))
    assert (plan["warnings"], (await websites(api))[0][into]) == ([f"line 8: website 1 loses {lacking}"], [])


@pytest.mark.parametrize(
    ("old", "new", "fields"),
    [
        ("name: Shop", "name: Store", ["name"]),
        ("shop.example", "store.example", ["url"]),
        ("    only: .price\n", "", ["only"]),
        ("Bearer ${KEY}", "Bearer ${HOOK}", ["headers"]),
    ],
)
async def test_an_edited_entry_is_still_the_same_website(api, old, new, fields):
    await apply(api, SITES)
    plan = await apply(api, SITES.replace(old, new), prune=True)
    [step] = plan["steps"]
    assert (step["action"], step["id"], [each["field"] for each in step["differences"]]) == ("change", 1, fields)
    assert "hidden" not in str(plan)


async def test_a_channel_keeps_its_signing_secret_when_its_url_changes(api):
    await apply(api, SITES)
    old = await api.backend.catalog.channels.get(1)
    assert steps(await apply(api, SITES, variables=VARIABLES | {"HOOK": "new"})) == [("change", "Ops", 1)]
    new = await api.backend.catalog.channels.get(1)
    assert (new.url, new.secret) == ("https://hooks.example/new", old.secret)


async def test_a_stored_secret_does_not_follow_a_website_to_another_server(api):
    await apply(api, SITES)
    refused = await apply(api, (await export(api)).replace("shop.example", "other.example"), 422)
    assert "the stored credentials are for https://shop.example" in refused["detail"]


async def test_pruning_deletes_what_is_not_listed_and_spares_checks_and_other_customers(api):
    await apply(api, SITES)
    await api.backend.catalog.websites.for_check(WebsiteInput(url="news.example", name="a check", frequency="manual"))
    other = (await api("POST", "/customers", {"name": "Other"}))["token"]
    await apply(api, "websites: [other.example]", token=other)
    shorter = SITES.replace("  - news.example\n", "")
    assert (await apply(api, shorter))["unlisted"] == 1
    assert steps(await apply(api, shorter, prune=True)) == [("delete", "https://news.example/", 2)]
    assert [website["name"] for website in await websites(api)] == ["Shop", "a check"]
    assert "a check" not in await export(api)
    assert (await export(api, other)).endswith("websites:\n- url: https://other.example/\n")


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("", "the file is empty"),
        ("websites:\n", "would delete all 2"),
        ("websites: [another.example]", "would delete all 2"),
        ("website:\n- news.example", "line 1: there is no section 'website'; did you mean 'websites'?"),
        ("websites: [news.example]\nwebsites: []", "line 2: 'websites' was given on line 1 already"),
        ("websites: [news.example]\n---\nwebsites: []", "line 3: a second document"),
        ("websites:\n- news.example\n- name: Shop\n  ulr: shop.example", "line 4: ulr: there is no field 'ulr'"),
    ],
)
async def test_an_empty_or_mistyped_file_prunes_nothing(api, file, cause):
    await apply(api, SITES)
    assert cause in (await apply(api, file, 422, prune=True))["detail"]
    assert len(await websites(api)) == 2


async def test_each_mistake_is_told_with_its_line_and_nothing_is_applied(api):
    file = SITES + (
        "  - url: a.example\n    only: #price\n    frequency: 60\n"
        "  - url: b.example\n    notify:\n      - Ops\n      - Opps\n    rate: 99\n"
        "  - url: c.example\n    cookies:\n      a: b\n      c: ${UNSET}\n"
        "  - url: d.example\n    cookies: {a: '********'}\n"
    )
    lines = (await apply(api, file, 422))["detail"].splitlines()[1:]
    assert [line.split(": ")[:2] for line in lines] == [
        ["line 18", "only"],
        ["line 19", "frequency"],
        ["line 23", "notify"],
        ["line 24", "rate"],
        ["line 28", "cookies.c"],
        ["line 30", "cookies"],
    ]
    assert (await websites(api), (await api("GET", "/channels"))["items"]) == ([], [])


async def test_a_default_that_a_quota_has_lowered_is_no_difference(api):
    customer = await api("POST", "/customers", {"name": "Other", "quotas": {"shortest_frequency": "6h"}})
    plans = [await apply(api, "websites: [a.example]", token=customer["token"]) for _ in range(2)]
    assert [len(plan["steps"]) for plan in plans] == [1, 0]
