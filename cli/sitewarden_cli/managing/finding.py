"""How is a long list read from the API, and which website does a person mean by an id, a name or a URL?"""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Any

from sitewarden.client import ApiError, Client
from sitewarden.client.http import Query
from sitewarden.errors import InvalidInput
from sitewarden.urls import normalise, parse_url

Item = dict[str, Any]

_LARGEST_PAGE = 1000


async def every(client: Client, path: str, query: Query | None = None) -> AsyncIterator[Item]:
    page: Item = {"next": None}
    while "items" not in page or page["next"]:
        page = await client.request(
            "GET", path, query={**(query or {}), "limit": _LARGEST_PAGE, "cursor": page["next"]}
        )
        for item in page["items"]:
            yield item


async def first(client: Client, path: str, query: Query, limit: int) -> Item:
    """As one page of a list, however many it takes."""
    items: list[Item] = []
    cursor = None
    while len(items) < limit and (cursor or not items):
        size = min(limit - len(items), _LARGEST_PAGE)
        page = await client.request("GET", path, query={**query, "limit": size, "cursor": cursor})
        items, cursor = items + page["items"], page["next"]
        if not page["items"]:
            break
    return {"items": items, "next": cursor}


def _is_id(text: str) -> bool:
    return text.isascii() and text.isdigit()


async def websites_meant(client: Client, texts: Sequence[str]) -> list[Item]:
    """All are found before anything is done to one."""
    known = [] if all(map(_is_id, texts)) else [website async for website in every(client, "/websites")]
    found = [await _numbered(client, text) if _is_id(text) else _named(text, known) for text in texts]
    return list({website["id"]: website for website in found}.values())


async def _numbered(client: Client, number: str) -> Item:
    try:
        website: Item = await client.request("GET", f"/websites/{number}")
    except ApiError as error:
        if error.status != 404:
            raise
        raise InvalidInput(f"website {number}: {error}") from None
    return website


def _named(text: str, known: Sequence[Item]) -> Item:
    url = None
    with suppress(InvalidInput):
        url = normalise(parse_url(text))
    named = [website for website in known if text and website["name"] == text]
    located = [website for website in known if normalise(website["url"]) == url]
    # A check is named after its URL, and must not hide the others there.
    found = located if not named or (text == url and len(located) > 1) else named
    if len(found) > 1:
        numbers = ", ".join(str(website["id"]) for website in found[:10])
        raise InvalidInput(f"{text!r} stands for {len(found)} websites ({numbers}); give an id")
    if not found:
        raise InvalidInput(f"no website has the id, name or URL {text!r}; see `sitewarden websites list`")
    return found[0]
