"""Which links may a crawl follow?"""

from collections.abc import Callable
from typing import Literal

import re2

from sitewarden.errors import InvalidInput
from sitewarden.ids import derived_id
from sitewarden.urls import domain_of, host_of, site_of

MAX_SEEDS = 50_000
MAX_SEED_CHARACTERS = 5_000_000
MAX_PATTERNS = 100
MAX_PATTERN_LENGTH = 1000

Scope = Literal["site", "host", "domain", "web"]

_AREAS: dict[Scope, Callable[[str], str]] = {
    "site": site_of,
    "host": host_of,
    "domain": domain_of,
    "web": lambda url: "",
}


def check_seeds(seeds: tuple[str, ...]) -> tuple[str, ...]:
    if (size := sum(map(len, seeds))) > MAX_SEED_CHARACTERS:
        raise InvalidInput(f"they have {size:,} characters together; the limit is {MAX_SEED_CHARACTERS:,}")
    return tuple(dict.fromkeys(seeds))


def seeds_key(seeds: tuple[str, ...]) -> str:
    return derived_id(*seeds) if seeds else ""


def check_patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    if len(patterns) > MAX_PATTERNS:
        raise InvalidInput(f"there are {len(patterns)} patterns; the limit is {MAX_PATTERNS}")
    for pattern in patterns:
        if not 0 < len(pattern) <= MAX_PATTERN_LENGTH:
            raise InvalidInput(f"a pattern has {len(pattern)} characters; it may have 1 to {MAX_PATTERN_LENGTH}")
        _matcher(pattern)
    return patterns


def _matcher(pattern: str) -> Callable[[str], object]:
    """RE2 takes linear time, whatever the pattern and the URL."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options).search
    except (re2.error, UnicodeError) as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise InvalidInput(f"{pattern!r} is not a regular expression: {cause}") from None


class Bounds:
    """A link is followed if it passes the patterns and stays in its page's area, so each seed has its own area."""

    def __init__(self, scope: Scope, include: tuple[str, ...] = (), exclude: tuple[str, ...] = ()) -> None:
        self.area_of = _AREAS[scope]
        self._include = [_matcher(pattern) for pattern in include]
        self._exclude = [_matcher(pattern) for pattern in exclude]

    def passes(self, url: str) -> bool:
        if self._include and not any(matches(url) for matches in self._include):
            return False
        return not (self._exclude and self.excludes(url))

    def allows_redirect(self, start: str, target: str) -> bool:
        """What `include` asked for may live at another address."""
        return self.area_of(target) == self.area_of(start) and not self.excludes(target)

    def excludes(self, url: str) -> bool:
        return any(matches(url) for matches in self._exclude)
