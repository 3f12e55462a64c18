"""What does a page ask of robots, such as `noindex` or `nofollow`?"""

from collections.abc import Iterable

from sitewarden.runtime.http import PRODUCT

META_NAMES = ("robots", PRODUCT.lower())


def in_meta(content: str) -> set[str]:
    """`none` stands for both, unless it is a value, as in `max-image-preview: none`."""
    words = {word for part in content.lower().split(",") if ":" not in part for word in part.split()}
    return words | {"noindex", "nofollow"} if "none" in words else words


def in_headers(headers: Iterable[tuple[str, str]]) -> set[str]:
    """Those for us. In one X-Robots-Tag, a crawler's name and a colon address the directives after it."""
    found: set[str] = set()
    for name, value in headers:
        agent = None
        for directive in value.lower().split(",") if name == "x-robots-tag" else ():
            prefix, colon, word = (part.strip() for part in directive.rpartition(":"))
            if colon and not prefix.startswith(("max-", "unavailable_after")):
                agent = prefix
            if agent in (None, PRODUCT.lower()) and prefix in ("", agent):
                found |= in_meta(word)
    return found
