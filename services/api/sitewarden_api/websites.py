"""The routes for websites."""

import json
from typing import Any

from pydantic import RootModel
from pydantic.alias_generators import to_snake

from sitewarden.access import Access, shares_credentials
from sitewarden.errors import InvalidInput
from sitewarden.learned import Learned, forget_learned, list_learned
from sitewarden.messages import WebsiteDeleted
from sitewarden.urls import origin_of
from sitewarden.vault import WrongKey
from sitewarden.websites import Website, WebsiteInput
from sitewarden.wire import Input
from sitewarden_api.call import Call
from sitewarden_api.masking import masked, masks_in, unmasked
from sitewarden_api.paging import Listing, Paging
from sitewarden_api.problems import Problem, not_found
from sitewarden_api.routing import Route

# Crawl data outlives its website this long, so that batches under way land first and requesters get their answers.
PURGE_AFTER_SECONDS = 120


class WebsiteView(Access, Website):
    """With its secrets masked."""


class WebsitePatch(RootModel[dict[str, Any]]):
    """Any fields of a website. Each replaces the stored value whole."""


class Stretch(Input):
    cursor: str = ""


def _stored_access(call: Call, website: Website, *, or_none: bool) -> Access:
    try:
        return Access.unseal(call.backend.vault, website.sealed_access)
    except WrongKey:
        if or_none:
            return Access()
        raise


def _view(call: Call, website: Website) -> WebsiteView:
    # After a lost key its runs say why they fail, and it must stay readable for its access to be given anew.
    return WebsiteView.model_validate(dict(website) | dict(masked(_stored_access(call, website, or_none=True))))


def _with_secrets(call: Call, settings: WebsiteInput, stored: Access) -> WebsiteInput:
    access = unmasked(settings.access, stored)
    if access.proxy != stored.proxy and not call.is_admin:
        raise Problem(403, "proxy: only an administrator may set it")
    return settings.model_copy(update=dict(access))


def _check_rate(call: Call, settings: WebsiteInput) -> None:
    if settings.rate > (ceiling := call.backend.max_rate):
        raise InvalidInput(f"rate: {settings.rate:g} is above SITEWARDEN_MAX_RATE, which is {ceiling:g}")


async def create_website(call: Call) -> WebsiteView:
    """Start watching a website."""
    settings = await call.body(WebsiteInput)
    if "rate" in settings.model_fields_set:
        _check_rate(call, settings)
    settings = _with_secrets(call, settings, Access())
    return _view(call, await call.backend.catalog.websites.add(call.customer_id, settings))


async def list_websites(call: Call) -> Listing[WebsiteView]:
    """List websites, oldest first."""
    paging = call.query(Paging)
    websites = await call.backend.catalog.websites.page(call.customer_id, paging.number or 0, paging.one_more)
    return paging.cut(websites, lambda website: _view(call, website), lambda website: website.id)


async def get_website(call: Call) -> WebsiteView:
    """Read a website. Its secrets are masked."""
    return _view(call, await call.website())


async def edit_website(call: Call) -> WebsiteView:
    """Change some of a website's fields. A secret that is sent back masked keeps its value."""
    website = await call.website()
    patch = {to_snake(name): value for name, value in (await call.body(WebsitePatch)).root.items()}
    # What GET returned may be sent back whole.
    for name in Website.model_fields.keys() - WebsiteInput.model_fields.keys():
        patch.pop(name, None)

    def patched(old: Website) -> WebsiteInput:
        access = _stored_access(call, old, or_none=not patch.keys().isdisjoint(Access.model_fields))
        shown = old.model_dump(mode="json", include=set(WebsiteInput.model_fields)) | masked(access).model_dump()
        new = WebsiteInput.model_validate_json(json.dumps(shown | patch), strict=True)
        if new.rate != old.rate:
            _check_rate(call, new)
        if not shares_credentials(old.url, new.url) and (kept := masks_in(new.access)):
            fields = " and ".join(f"`{field}`" for field in kept)
            raise InvalidInput(f"url: the stored credentials are for {origin_of(old.url)}; send {fields} again in full")
        return _with_secrets(call, new, access)

    if not (edited := await call.backend.catalog.websites.edit(website.id, patched)):
        raise not_found("website")
    return _view(call, edited)


async def delete_website(call: Call) -> None:
    """Stop watching a website, cancel its runs and delete all that was crawled for it."""
    website, backend = await call.website(), call.backend
    # While the broker is down the website stays, since nothing else would ask for its data to be deleted.
    await backend.broker.ping()
    await backend.catalog.websites.delete(website.id)
    await backend.broker.publish(WebsiteDeleted(website_id=website.id), delay=PURGE_AFTER_SECONDS)
    # The queued run first, or ending the running one would start it.
    for run in sorted((await backend.db.runs.active(website.id)).values(), key=lambda run: run.started_at is not None):
        await backend.admission.cancel(run)


async def list_rules(call: Call) -> Listing[Learned]:
    """List what the detector has learned to ignore. A page of the list may be empty and still have a next."""
    rules, following = await list_learned(call.backend.db, (await call.website()).id, call.query(Stretch).cursor)
    return Listing(items=rules, next=following)


async def forget_rule(call: Call) -> None:
    """Remove a learned rule."""
    if not await forget_learned(call.backend.db, (await call.website()).id, call.request.match_info["rule_id"]):
        raise not_found("learned rule")


ROUTES = [
    Route("POST", "/websites", create_website, 201, body=WebsiteInput),
    Route("GET", "/websites", list_websites, query=Paging),
    Route("GET", "/websites/{id}", get_website),
    Route("PATCH", "/websites/{id}", edit_website, body=WebsitePatch),
    Route("DELETE", "/websites/{id}", delete_website, 204),
    Route("GET", "/websites/{id}/rules", list_rules, query=Stretch),
    Route("DELETE", "/websites/{id}/rules/{rule_id}", forget_rule, 204),
]
