"""Users and tokens of each role, and browsers with cookies of their own."""

from aiohttp import ClientSession, CookieJar

from tests.support.dashboard import Visitor

PASSWORD = "a long enough password"


async def a_token(api, role, by="admin-token", **fields):
    return (await api("POST", "/tokens", {"name": f"For a {role}", "role": role, **fields}, token=by))["token"]


async def a_user(api, name="ada", role="editor", by="admin-token", password=PASSWORD):
    return await api("POST", "/users", {"name": name, "role": role, "password": password}, token=by)


async def a_customer(api, name="Billing", **quotas):
    return await api("POST", "/customers", {"name": name, "quotas": quotas})


class Browser(Visitor):
    """It sends `headers` with every request, as a proxy would add them."""

    def __init__(self, api, headers=None):
        self.api, self.headers, self.jar = api, headers or {}, CookieJar(unsafe=True)
        self.client = self

    async def request(self, method, path, headers, **options):
        connector = self.api.client.session.connector
        async with ClientSession(connector=connector, connector_owner=False, cookie_jar=self.jar) as session:
            reply = await session.request(
                method, self.api.client.make_url(path), headers=self.headers | headers, **options
            )
            await reply.read()
            return reply

    async def sign_in(self, name="ada", password=PASSWORD, expect=200):
        return await (await self.open("/sign-in")).press("Sign in", expect, name=name, password=password)

    async def with_token(self, token):
        return await self.open("/sign-in", params={"token": token})

    async def is_signed_in(self):
        return (await self.open("/account")).texts("h1") == ["Account"]

    async def own_token(self, role):
        await (await self.open("/account")).press("Create token", name="Mine", role=role)
        return self.values("#secret", "value")[0]
