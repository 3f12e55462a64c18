import json

import pytest
import trustme

from sitewarden.access import Access
from tests.support.records import URL, VAULT

MASK = "********"
CA = trustme.CA()
SECRETS = {
    "headers": {"X-Api-Key": "sesame-1"},
    "cookies": {"session": "sesame-2"},
    "basic_auth": {"username": "ada", "password": "sesame-3"},
    "steps": [{"fill": "#user", "value": "sesame-4"}, {"fill": "#password", "value": "sesame-5"}, {"click": "button"}],
}
ACCESS = SECRETS | {"proxy": "http://bo:sesame-6@proxy.example:3128", "ca_bundle": CA.cert_pem.bytes().decode()}


async def stored(api):
    return Access.unseal(VAULT, (await api.backend.catalog.websites.get(1)).sealed_access)


@pytest.fixture
async def website(api):
    return await api("POST", "/websites", {"url": URL, "render": True} | ACCESS)


async def test_every_secret_is_masked_sealed_and_survives_being_sent_back(api, website):
    assert website["basic_auth"] == {"username": "ada", "password": MASK}
    assert website["proxy"] == f"http://bo:{MASK}@proxy.example:3128"
    assert await api("PATCH", "/websites/1", website) == website == await api("PATCH", "/websites/1", {})
    assert await stored(api) == Access(**ACCESS)
    run = await api("POST", "/websites/1/crawl")
    job = (await api.backend.db.runs.get(run["crawl_run_id"])).job
    assert Access.unseal(VAULT, job.sealed_access) == Access(**ACCESS)
    async with api.backend.catalog.engine.connect() as connection:
        rows = (await connection.exec_driver_sql("SELECT * FROM websites")).all()
    assert "sesame" not in json.dumps([website, run, await api("GET", "/websites")]) + repr([rows, await stored(api)])


async def test_a_user_name_without_a_password_is_masked_as_the_token_it_is(api):
    given = {"basic_auth": {"username": "sesame"}, "proxy": "https://sesame@proxy.example"}
    website = await api("POST", "/websites", {"url": URL} | given)
    assert "sesame" not in json.dumps(await api("PATCH", "/websites/1", website))
    assert await stored(api) == Access(**given)


async def test_a_masked_step_keeps_its_value_when_steps_are_added_around_it(api, website):
    await api("PATCH", "/websites/1", {"steps": [{"wait": 1}, *website["steps"][1:]]})
    assert (await stored(api)).steps[1].value == "sesame-5"


@pytest.mark.parametrize(
    "patch",
    [
        {"headers": {"X-Other": MASK}},
        {"cookies": {"other": MASK}},
        {"steps": [{"fill": "#search", "value": MASK}]},
        {"proxy": f"http://bo:{MASK}@elsewhere.example:3128"},
    ],
)
async def test_a_mask_in_a_new_place_is_refused(api, website, patch):
    for method, path in (("PATCH", "/websites/1"), ("POST", "/websites")):
        problem = await api(method, path, {"url": URL, "render": True} | patch, expect=422)
        assert problem["detail"].startswith(f"{next(iter(patch))}: {MASK} stands for")


@pytest.mark.parametrize(
    "url", ["https://collect.example/", "https://harbour.example:8443/", "http://harbour.example/"]
)
async def test_each_secret_must_be_given_again_for_another_server(api, website, url):
    for field in SECRETS:
        others = {"url": url} | {name: value for name, value in SECRETS.items() if name != field}
        for patch in (others, others | {field: website[field]}):
            assert f"send `{field}` again" in (await api("PATCH", "/websites/1", patch, expect=422))["detail"]
    await api("PATCH", "/websites/1", {"url": url} | SECRETS)
    assert await stored(api) == Access(**ACCESS)


async def test_only_an_administrator_sets_a_proxy(api):
    token = (await api("POST", "/customers", {"name": "Billing"}))["token"]
    await api("POST", "/websites", {"url": URL, "proxy": "http://proxy.example"}, token=token, expect=403)
    await api("POST", "/websites", {"url": URL, "proxy": None}, token=token)
    await api("PATCH", "/websites/1", {"proxy": "http://proxy.example"}, token=token, expect=403)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"cookies": {"a=sesame": "b"}}, "cookies: the name of cookie 1"),
        ({"cookies": {"a": "sesame; b=c"}}, "cookies: the value of a holds a semicolon"),
        ({"cookies": {f"c{n}": "" for n in range(51)}}, "the limit is 50"),
        ({"basic_auth": {"username": "a:sesame"}}, "basic_auth.username"),
        ({"basic_auth": {"username": "a"}, "headers": {"authorization": "sesame"}}, "keep one of the two"),
        ({"headers": {"Proxy-Authorization": "sesame"}}, "would reach the site"),
        ({"proxy": "socks5://a:sesame@proxy.example"}, "proxy: it must have the form"),
        ({"proxy": "http://a:sesame@"}, "proxy: it must have the form"),
        ({"proxy": "http://a:1/sesame@proxy.example"}, "proxy: it must have the form"),
        ({"ca_bundle": "/etc/ca.pem"}, "ca_bundle: it holds no certificate"),
        ({"ca_bundle": "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----"}, "damaged"),
        ({"ca_bundle": ACCESS["ca_bundle"] + CA.private_key_pem.bytes().decode()}, "private key"),
        ({"steps": SECRETS["steps"]}, "need `render`"),
    ],
)
async def test_bad_access_is_refused_without_being_repeated(api, given, cause):
    problem = await api("POST", "/websites", {"url": URL} | given, expect=422)
    assert cause in problem["detail"]
    assert "sesame" not in json.dumps(problem)
