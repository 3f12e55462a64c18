"""How do the stylesheet and the script reach a browser? At addresses that change with their content."""

from functools import partial
from hashlib import sha256
from importlib.resources import files

from aiohttp import web

_TYPES = {"dashboard.css": "text/css", "dashboard.js": "text/javascript", "icon.svg": "image/svg+xml"}
_CONTENTS = {name: (files(__package__) / "static" / name).read_bytes() for name in _TYPES}
_VERSIONS = {name: sha256(content).hexdigest()[:12] for name, content in _CONTENTS.items()}

ASSETS = {name: f"/static/{name}?v={version}" for name, version in _VERSIONS.items()}


async def _serve(name: str, request: web.Request) -> web.Response:
    # During an upgrade, a replica may be asked for another release's file.
    lasting = {"Cache-Control": "max-age=31536000, immutable"} if request.query.get("v") == _VERSIONS[name] else None
    return web.Response(body=_CONTENTS[name], content_type=_TYPES[name], charset="utf-8", headers=lasting)


def routes() -> list[web.RouteDef]:
    return [web.get(f"/static/{name}", partial(_serve, name)) for name in _TYPES]
