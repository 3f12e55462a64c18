"""Which of a website's rules hold on one page? One that starts with `on:URL` holds only there."""

from dataclasses import replace
from functools import lru_cache

from sitewarden.detect.model import Capture, Rules
from sitewarden.errors import InvalidInput
from sitewarden.urls import normalise, parse_url

_ON = "on:"
_ANY_ORIGIN = "https://any.invalid"


def on_page(url: str, rule: str) -> str:
    """The rule for that page alone. A star at the end of its address would stand for more."""
    address = normalise(url)
    return f"{_ON}{address.removesuffix('*')}{'%2A' * address.endswith('*')} {rule}"


def on_pages_under(prefix: str, rule: str) -> str:
    return f"{_ON}{prefix}* {rule}"


def split_rule(rule: str) -> tuple[str, str]:
    """The pages that it is for, as written and empty for all, and the rule itself."""
    if not rule.lstrip().startswith(_ON):
        return "", rule
    parts = rule.lstrip().removeprefix(_ON).split(None, 1)
    if len(parts) < 2:
        raise InvalidInput("on: takes a URL or a path, a space and the rule, as in 'on:/news .ticker'")
    _address(parts[0])
    return parts[0], parts[1]


def holds_on(rule: str, url: str) -> bool:
    pages = split_rule(rule)[0]
    if not pages:
        return True
    here = normalise(url).replace("*", "%2A")
    here = f"/{here.split('/', 3)[-1]}" if pages.startswith("/") else here
    return here.startswith(_address(pages)) if pages.endswith("*") else here == _address(pages)


@lru_cache(maxsize=1024)
def _address(pages: str) -> str:
    written = pages.removesuffix("*")
    url = normalise(parse_url(_ANY_ORIGIN + written if written.startswith("/") else written))
    return url.removeprefix(_ANY_ORIGIN).replace("*", "%2A")


def for_page(rules: Rules, url: str) -> Rules:
    """Without the rules of other pages, and without `on:`."""
    lists = {name: getattr(rules, name) for name in ("ignore", "only", "mute", "matters")}
    if not any(_ON in rule for each in lists.values() for rule in each):
        return rules
    kept = {name: tuple(split_rule(rule)[1] for rule in each if holds_on(rule, url)) for name, each in lists.items()}
    return replace(rules, **kept)


def requested(capture: Capture) -> str:
    return capture.redirects[0] if capture.redirects else capture.url
