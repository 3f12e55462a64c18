"""A visitor without JavaScript, who follows links and sends forms as the pages have them."""

from selectolax.lexbor import LexborHTMLParser

HOSTILE = "</title>\"'><script>alert(1)</script><img src=x onerror=f()>]]>&amp;{{7}}"


class Visitor:
    def __init__(self, api):
        self.client = api.client

    async def open(self, path, expect=200, method="GET", headers=None, **options):
        headers = {"Accept": "text/html"} | (headers or {})
        self.reply = await self.client.request(method, path, headers=headers, **options)
        self.html = await self.reply.text()
        assert (self.reply.status, self.reply.content_type) == (expect, "text/html"), self.html
        self.page = LexborHTMLParser(self.html)
        return self

    @property
    def at(self):
        return self.reply.url.path_qs

    def texts(self, selector):
        return [node.text().strip() for node in self.page.css(selector)]

    def values(self, selector, attribute):
        return [node.attributes[attribute] for node in self.page.css(selector)]

    def _named(self, selector, text):
        return next(node for node in self.page.css(selector) if node.text().strip().startswith(text))

    async def follow(self, text):
        return await self.open(self._named("a", text).attributes["href"])

    async def press(self, text, expect=200, headers=None, **typed):
        form = button = self._named("button", text)
        while form.tag != "form":
            form = form.parent
        fields = {node.attributes.get("name"): node.attributes.get("value") for node in (*form.css("input"), button)}
        fields |= {node.parent.attributes["name"]: node.attributes["value"] for node in form.css("option[selected]")}
        fields = {name: value or "" for name, value in fields.items() if name} | typed
        if form.attributes.get("method") == "post":
            return await self.open(form.attributes["action"], expect, "POST", headers, data=fields)
        return await self.open(form.attributes["action"], expect, params=fields)


async def signed_in(api, token="admin-token"):
    return await Visitor(api).open("/sign-in", params={"token": token})
