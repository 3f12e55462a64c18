"""How does a token become a session, by link or by form, and how does the session end?"""

from functools import partial

from aiohttp import web

from sitewarden.catalog.accounts.tokens import token_digest
from sitewarden_api.call import Backend
from sitewarden_api.callers import Who
from sitewarden_api.dashboard.forms import read_form
from sitewarden_api.dashboard.session import NOTICE, SESSION, SIGNING_IN, FormKey, Session
from sitewarden_api.dashboard.visit import (
    Page,
    Visit,
    from_another_site,
    is_own_form,
    own_path,
    redirect,
    render,
)
from sitewarden_api.links import SIGN_IN


async def _ask(
    backend: Backend, request: web.Request, wanted: str | None, status: int = 200, error: str = "", token: str = ""
) -> web.Response:
    key = SIGNING_IN.read(backend, request) or FormKey()
    response = await render("sign_in.html", status, csrf=key.csrf, next=own_path(wanted), error=error, token=token)
    SIGNING_IN.write(backend, request, response, key)
    return response


async def _admit(backend: Backend, request: web.Request, token: str, wanted: str | None) -> web.Response:
    if not await backend.bearers.identify(token_digest(token := token.strip())):
        return await _ask(backend, request, wanted, 403, "That token is not valid. Check that all of it was copied.")
    response = redirect(wanted)
    SESSION.write(backend, request, response, Session(token=token))
    NOTICE.clear(response)
    return response


async def _open(backend: Backend, request: web.Request) -> web.Response:
    token, wanted = request.query.get("token", ""), request.query.get("next")
    # Another site could sign the visitor in as someone else, so its link only fills in the form.
    if token and not from_another_site(request):
        return await _admit(backend, request, token, wanted)
    return await _ask(backend, request, wanted, token=token)


async def _submit(backend: Backend, request: web.Request) -> web.Response:
    form = dict((await read_form(request)).fields)
    if not is_own_form(request, form, SIGNING_IN.read(backend, request)):
        return await _ask(
            backend, request, form.get("next"), 403, "The form had expired, or cookies are off. Try again."
        )
    return await _admit(backend, request, form.get("token", ""), form.get("next"))


async def sign_out(visit: Visit) -> web.Response:
    response = redirect(SIGN_IN)
    SESSION.clear(response)
    NOTICE.clear(response)
    return response


def routes(backend: Backend) -> list[web.RouteDef]:
    return [web.get(SIGN_IN, partial(_open, backend)), web.post(SIGN_IN, partial(_submit, backend))]


PAGES = [Page("POST", "/sign-out", sign_out, who=Who.VIEWER)]
