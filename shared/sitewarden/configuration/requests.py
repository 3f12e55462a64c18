"""How do a URL, headers and cookies, as other programs keep them, become a website's?"""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from sitewarden.access import check_cookies
from sitewarden.configuration.drafts import Draft
from sitewarden.errors import InvalidInput
from sitewarden.headers import check_headers

_LOGIN = re.compile(r"(https?://)([^/?#:]*)(?::([^/?#]*))?@(.*)", re.IGNORECASE | re.DOTALL)


def set_url(draft: Draft, url: str) -> None:
    url = url.strip()
    if login := _LOGIN.fullmatch(url):
        set_login(draft, unquote(login[2]), unquote(login[3] or ""))
        url = login[1] + login[4]
    if url.partition("#")[2].startswith(("/", "!")):
        draft.alter("the route after # is not carried over, so the page before it would be watched")
    draft.fields["url"] = url


def set_login(draft: Draft, username: str, password: str) -> None:
    draft.fields["basic_auth"] = {"username": username, "password": password}


def add_headers(draft: Draft, headers: Mapping[str, object]) -> None:
    for name, value in headers.items():
        if name.lower() == "cookie":
            add_cookies(draft, cookies_in(str(value)))
            continue
        try:
            header = check_headers({name: "" if value is None else str(value).strip()})
        except InvalidInput as error:
            draft.note(f"a header is not carried over: {error}")
        else:
            draft.fields.setdefault("headers", {}).update(header)


def add_cookies(draft: Draft, cookies: Mapping[str, object]) -> None:
    for name, value in cookies.items():
        try:
            cookie = check_cookies({name: "" if value is None else str(value)})
        except InvalidInput as error:
            draft.alter(f"a cookie is not carried over: {error}")
        else:
            draft.fields.setdefault("cookies", {}).update(cookie)


def cookies_in(text: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in re.split("[;\n]", text) if pair.strip())
    return {name.strip(): value.strip() for name, _, value in pairs}


def headers_in(text: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in text.splitlines() if not line.lstrip().startswith("#"))
    return {name.strip(): value.strip() for name, colon, value in pairs if colon}


def note_method(draft: Draft, method: str, has_body: bool) -> None:
    if has_body or method.upper() not in ("", "GET"):
        draft.alter("its request method and body are not carried over: pages are fetched with GET")
