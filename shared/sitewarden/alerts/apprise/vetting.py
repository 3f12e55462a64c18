"""Which plugins can be guarded? Those whose source reaches the world only through `requests`.

The installed source is read, so a release of Apprise that adds or changes a plugin cannot get round the guard.
"""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType

_PLUGINS = "apprise.plugins."
# None of these, nor anything in them, starts a thread or a program, or connects other than through the relay.
_HARMLESS = """
    __future__ base64 binascii calendar collections contextlib contextvars copy cryptography dataclasses datetime
    email enum functools gzip hashlib hmac html io itertools json logging math nacl random re secrets string struct
    textwrap time typing uuid xml.sax.saxutils zoneinfo os.path os.urandom threading.Lock urllib.parse
    requests.request requests.get requests.post requests.put requests.patch requests.delete
    requests.auth requests.codes requests.RequestException requests.Response requests.TooManyRedirects
    requests_oauthlib.OAuth1 apprise.__title__ apprise.__version__ apprise.plugins.base
    apprise.apprise_attachment apprise.asset apprise.attachment.base apprise.attachment.memory apprise.common
    apprise.compat apprise.conversion apprise.exception apprise.fields apprise.locale apprise.logger apprise.url
    apprise.utils.base64 apprise.utils.cwe312 apprise.utils.email apprise.utils.format apprise.utils.json
    apprise.utils.logic apprise.utils.parse apprise.utils.sanitize apprise.utils.templates apprise.utils.time
    apprise.utils.xml apprise.utils.http.is_secure_http_url apprise.utils.http.read_bounded_response
"""


def _is_harmless(name: str) -> bool:
    return f"{name}.".startswith(tuple(f"{prefix}." for prefix in _HARMLESS.split()))


def _names_used(module: ModuleType) -> Iterator[str]:
    """In full, all that it takes from other modules."""
    nodes = list(ast.walk(ast.parse(Path(str(module.__file__)).read_bytes())))
    whole: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.__package__)
            yield from (f"{source}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if "." in alias.name)
            whole |= {alias.asname or alias.name: alias.name for alias in node.names}
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in whole:
            yield f"{whole[node.value.id]}.{node.attr}"


@cache
def can_be_guarded(module_name: str) -> bool:
    waiting, seen, uses_requests = [module_name], {module_name}, False
    while waiting:
        for name in set(_names_used(sys.modules[waiting.pop()])):
            uses_requests |= name.startswith("requests.")
            if not _is_harmless(name):
                other = name if name in sys.modules else name.rpartition(".")[0]
                if not other.startswith(_PLUGINS) or other not in sys.modules:
                    return False
                if other not in seen:
                    seen.add(other)
                    waiting.append(other)
    return uses_requests
