"""How do styles and scripts reach a browser? At addresses that change with their content."""

from functools import partial
from hashlib import sha256
from importlib.resources import files

from aiohttp import web

_STATIC = files(__package__) / "static"
_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
# The files in `styles` are sent as one. Those that all pages share come first, so that a page's own can overrule them.
_SHARED = {name: place - 4 for place, name in enumerate(("base.css", "controls.css", "blocks.css", "frame.css"))}
_STYLES = sorted((_STATIC / "styles").iterdir(), key=lambda sheet: (_SHARED.get(sheet.name, 0), sheet.name))
_CONTENTS = {file.name: file.read_bytes() for file in _STATIC.iterdir() if file.name.rpartition(".")[2] in _TYPES}
_CONTENTS["dashboard.css"] = b"\n".join(sheet.read_bytes() for sheet in _STYLES)
_VERSIONS = {name: sha256(content).hexdigest()[:12] for name, content in _CONTENTS.items()}

ASSETS = {name: f"/static/{name}?v={version}" for name, version in _VERSIONS.items()}


async def _serve(name: str, request: web.Request) -> web.Response:
    # During an upgrade, a replica may be asked for another release's file.
    lasting = {"Cache-Control": "max-age=31536000, immutable"} if request.query.get("v") == _VERSIONS[name] else None
    return web.Response(
        body=_CONTENTS[name], content_type=_TYPES[name.rpartition(".")[2]], charset="utf-8", headers=lasting
    )


def routes() -> list[web.RouteDef]:
    return [web.get(f"/static/{name}", partial(_serve, name)) for name in _CONTENTS]
