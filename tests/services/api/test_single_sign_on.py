import pytest
from multidict import CIMultiDict

from sitewarden.errors import InvalidInput
from sitewarden.settings import Settings, load_settings
from tests.support.accounts import Browser, a_customer, a_user

HEADER = "X-Forwarded-User"


@pytest.fixture
async def sso(api, replica):
    await a_user(api, "kim@harbour.example", "viewer", password=None)

    async def start(**settings):
        return await replica(settings=Settings(**{"sso_header": HEADER, "trusted_proxies": "127.0.0.1"} | settings))

    return start


async def test_the_header_signs_in_for_as_long_as_it_names_that_user(api, sso):
    await a_user(api, "ada", "administrator")
    browser = Browser(await sso(), {HEADER: "Kim@Harbour.example"})
    assert "kim@harbour.example · viewer" in (await browser.open("/account")).html
    await browser.open("/admin", 403)
    await browser.own_token("viewer")
    assert len((await api("GET", "/audit?action=sign_in"))["items"]) == 1
    browser.headers = {HEADER: "ada"}
    await browser.open("/admin")
    browser.headers = {}
    assert not await browser.is_signed_in()


async def test_the_header_counts_only_from_the_proxy_and_only_once(api, sso):
    headers = {HEADER: "kim@harbour.example", "X-Forwarded-For": "192.0.2.1"}
    for elsewhere in (api, await sso(trusted_proxies="192.0.2.1")):
        assert not await Browser(elsewhere, headers).is_signed_in()
    trusting = await sso()
    twice = CIMultiDict([(HEADER, "kim@harbour.example"), (HEADER, "guest")])
    assert (await trusting.client.get("/account", headers=twice, allow_redirects=False)).status == 303
    assert (await trusting.client.get("/api/v1/account", headers=headers)).status == 401


async def test_a_form_still_needs_its_key(sso):
    browser = await Browser(await sso(), {HEADER: "kim@harbour.example"}).open("/account")
    await browser.press("Create token", 403, name="Forged", csrf="guess")


async def test_an_unknown_name_is_refused_unless_the_operator_gives_newcomers_a_role(api, sso):
    for name in ("lee", "\u212aim@harbour.example"):
        assert "has no account here" in (await Browser(await sso(), {HEADER: name}).open("/", 403)).html
    customer = await a_customer(api)
    welcoming = await sso(sso_role="editor", sso_customer=customer["id"])
    assert "lee · editor of Billing" in (await Browser(welcoming, {HEADER: "lee"}).open("/account")).html
    await Browser(welcoming, {HEADER: "n" * 201}).open("/", 403)
    await Browser(await sso(sso_role="editor", sso_customer=99), {HEADER: "max"}).open("/", 403)
    assert [user["name"] for user in (await api("GET", "/users", token=customer["token"]))["items"]] == ["lee"]


async def test_signing_out_offers_the_way_back_and_the_providers_own_sign_out(sso):
    browser = await Browser(await sso(sso_sign_out_url="/oauth2/sign_out"), {HEADER: "kim@harbour.example"}).open("/")
    assert "/oauth2/sign_out" in (await browser.press("Sign out")).values("a", "href")
    assert (await browser.follow("Continue as kim")).at == "/websites"


@pytest.mark.parametrize("proxies", ["", "0.0.0.0/0", "10.0.0.1,::/0"])
def test_a_header_that_anyone_could_send_is_refused_at_the_start(monkeypatch, proxies):
    monkeypatch.setenv("SITEWARDEN_SSO_HEADER", HEADER)
    monkeypatch.setenv("SITEWARDEN_TRUSTED_PROXIES", proxies)
    with pytest.raises(InvalidInput, match=r"SITEWARDEN_SSO_HEADER: .*SITEWARDEN_TRUSTED_PROXIES"):
        load_settings()
