"""How does a request reach its handler? Past the token check, and with every error turned into a problem."""

from functools import partial

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import Counter
from pydantic import ValidationError

from sitewarden.errors import InvalidInput
from sitewarden.runtime.health import Health
from sitewarden.vault import WrongKey
from sitewarden.wire import causes, explain
from sitewarden_api import dashboard, reference
from sitewarden_api.atom import read_feed
from sitewarden_api.call import Backend, Call, identify
from sitewarden_api.downloads import Download
from sitewarden_api.links import FEED, PREFIX
from sitewarden_api.problems import Problem
from sitewarden_api.routes import ROUTES
from sitewarden_api.routing import MAX_BODY_BYTES, Route

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self';"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # The sign-in link and the feeds have their secrets in their addresses.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

REPLIES = Counter("sitewarden_api_replies", "Replies of the API, by route and status", ["route", "status"])

log = structlog.get_logger()


def make_app(backend: Backend, health: Health) -> web.Application:
    @web.middleware
    async def problems(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            response = await handler(request)
        except Exception as error:
            problem = await _as_problem(error, request, health)
            browsing = "text/html" in request.headers.get("Accept", "") and not request.path.startswith("/api/")
            response = await dashboard.error_page(problem) if browsing else problem.response()
        REPLIES.labels(_route_name(request), response.status).inc()
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    app = web.Application(middlewares=[problems], client_max_size=MAX_BODY_BYTES)
    app.add_routes([*health.routes(), *reference.routes(), web.get(FEED, partial(read_feed, backend))])
    app.add_routes(dashboard.routes(backend))
    app.add_routes(web.route(route.method, PREFIX + route.path, partial(_answer, backend, route)) for route in ROUTES)
    return app


def _route_name(request: web.Request) -> str:
    """For logs and metrics, since the path itself may hold a secret."""
    resource = request.match_info.route.resource
    return resource.canonical if resource else "unknown"


async def _answer(backend: Backend, route: Route, request: web.Request) -> web.Response:
    reply = await route.handler(await _authenticate(backend, request))
    if reply is None:
        return web.Response(status=route.status)
    if isinstance(reply, Download):
        return reply.response()
    return web.Response(text=reply.model_dump_json(), status=route.status, content_type="application/json")


async def _authenticate(backend: Backend, request: web.Request) -> Call:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer" and (call := await identify(backend, request, token.strip())):
        return call
    raise Problem(401, "send a valid token, as `Authorization: Bearer TOKEN`", headers={"WWW-Authenticate": "Bearer"})


async def _as_problem(error: Exception, request: web.Request, health: Health) -> Problem:
    match error:
        case Problem():
            return error
        case ValidationError() if error.errors()[0]["type"] == "json_invalid":
            return Problem(400, explain(error))
        case ValidationError():
            return Problem(422, explain(error), causes(error))
        case InvalidInput():
            return Problem(422, str(error))
        case WrongKey():
            return Problem(500, str(error))
        case web.HTTPRequestEntityTooLarge():
            return Problem(413, f"the body is larger than the limit of {MAX_BODY_BYTES:,} bytes")
        case web.HTTPException():
            allowed = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else None
            return Problem(error.status, f"there is no route {request.method} {request.rel_url.raw_path}", (), allowed)
    if faults := await health.faults():
        return Problem(503, f"cannot reach the {' or the '.join(faults)}; try again", headers={"Retry-After": "5"})
    log.error("request failed", method=request.method, route=_route_name(request), exc_info=error)
    return Problem(500, "the request failed; the API's log has the cause")
