"""What does a page's handler get? A caller who is signed in, and whose form came from this dashboard."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from urllib.parse import parse_qsl, urlencode

from aiohttp import web

from sitewarden_api.call import Backend, Call, identify
from sitewarden_api.dashboard.assets import ASSETS
from sitewarden_api.dashboard.session import NOTICE, SESSION, FormKey, Notice, Session
from sitewarden_api.links import SIGN_IN
from sitewarden_api.problems import Problem
from sitewarden_api.routing import MAX_BODY_BYTES, Who
from sitewarden_api.templating import TEMPLATES

MAX_FIELDS = 100

# Browsers read a backslash as a slash and drop tabs and line breaks, so either could make `//another.site`.
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]{0,2000}")


@dataclass(frozen=True, slots=True)
class Visit(Call):
    session: Session
    form: Mapping[str, str]

    async def show(self, template: str, **values: object) -> web.Response:
        notice = NOTICE.read(self.backend, self.request)
        here = self.request.rel_url.raw_path_qs
        response = await render(
            template, 200, signed_in=True, csrf=self.session.csrf, notice=notice, here=here, **values
        )
        if notice:
            NOTICE.clear(response)
        return response

    def back(self, notice: Notice) -> web.Response:
        """To the page that the form was on."""
        response = redirect(self.form.get("back"))
        NOTICE.write(self.backend, self.request, response, notice)
        return response


@dataclass(frozen=True, slots=True)
class Page:
    method: str
    path: str
    handler: Callable[[Visit], Awaitable[web.Response]]
    _: KW_ONLY
    who: Who | None = None
    """By default a viewer may read, and an editor may write."""
    max_body_bytes: int = MAX_BODY_BYTES


async def answer(backend: Backend, page: Page, request: web.Request) -> web.Response:
    posted = page.method != "GET"
    form = await read_form(request) if posted else {}
    session = SESSION.read(backend, request)
    if not (session and (call := await identify(backend, request, session.token))):
        wanted = own_path(form.get("back") if posted else request.rel_url.raw_path_qs)
        return redirect(SIGN_IN if wanted == "/" else f"{SIGN_IN}?{urlencode({'next': wanted})}")
    if posted and not is_own_form(request, form, session):
        raise Problem(403, "the form is out of date, or came from another site; load the page again and retry")
    return await page.handler(Visit(request, backend, call.customer_id, call.is_admin, session, form))


async def read_form(request: web.Request) -> dict[str, str]:
    """Without the fields that were left empty."""
    try:
        return dict(parse_qsl((await request.read()).decode(errors="replace"), max_num_fields=MAX_FIELDS))
    except ValueError:
        raise Problem(413, f"the form has more than the limit of {MAX_FIELDS} fields") from None


def from_another_site(request: web.Request) -> bool:
    return request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")


def is_own_form(request: web.Request, form: Mapping[str, str], key: FormKey | None) -> bool:
    return bool(key and key.fits(form.get("csrf", ""))) and not from_another_site(request)


def own_path(path: str | None) -> str:
    return path if path and _OWN_PATH.fullmatch(path) else "/"


def redirect(path: str | None) -> web.Response:
    return web.Response(status=303, headers={"Location": own_path(path)})


async def render(template: str, status: int, **values: object) -> web.Response:
    # Comparing a page of long texts would hold up the crawlers that share this loop in `serve`.
    usual = {"assets": ASSETS, "signed_in": False, "notice": None}
    text = await asyncio.to_thread(TEMPLATES.get_template(template).render, usual | values)
    return web.Response(body=text.encode(errors="replace"), status=status, content_type="text/html", charset="utf-8")


async def error_page(problem: Problem) -> web.Response:
    response = await render("error.html", problem.document.status, problem=problem.document)
    response.headers.update(problem.headers or {})
    return response
