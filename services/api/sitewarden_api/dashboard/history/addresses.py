"""How does a page link to itself with another query?"""

from functools import partial
from typing import Protocol
from urllib.parse import urlencode

from sitewarden_api.dashboard.visit import Visit


class Relink(Protocol):
    def __call__(self, **changes: object) -> str: ...


def address(path: str, /, **query: object) -> str:
    """Without what is None or empty."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


def relink(visit: Visit) -> Relink:
    kept = {name: value for name, value in visit.request.query.items() if name != "cursor"}
    return partial(address, visit.request.rel_url.raw_path, **kept)
