"""Where do a page's links, images and scripts point?"""

import hashlib
import re

from selectolax.lexbor import LexborHTMLParser

from sitewarden import urls
from sitewarden.detect.addresses import UNKNOWN_SITE, without_session
from sitewarden.detect.document import tidy

_REFRESH = re.compile(r"\s*[\d.]*\s*[;,]?\s*(?:url\s*=\s*)?['\"]?([^'\"]*)", re.IGNORECASE)
# What the URL standard leaves as it is, which is most links, and so need not be parsed.
_PLAIN = re.compile(
    r"(https?://(?:(?!xn--)[a-z0-9][a-z0-9-]*+\.)++(?!xn--)[a-z][a-z0-9-]*+)?(?=/)"
    r"((?:/[\w~-][\w.~%,:;=+-]*+)*+/?(?:\?[\w.~%,:;=&+/-]++)?)(?:#.*)?",
    re.ASCII,
)
_PROTECTED_EMAIL = "/cdn-cgi/l/email-protection"


class Targets:
    """Resolves the references of one page, each of them once."""

    def __init__(self, tree: LexborHTMLParser, url: str) -> None:
        self.page = url or f"{UNKNOWN_SITE}/"
        base = tree.css_first("base[href]")
        self.base = (base and urls.resolve(self.page, base.attributes["href"] or "")) or self.page
        self._origin = urls.origin_of(urls.resolve(self.base, "/") or f"{UNKNOWN_SITE}/")
        self._resolved: dict[str, str | None] = {}

    def resolve(self, reference: str) -> str | None:
        if reference in self._resolved:
            return self._resolved[reference]
        if len(reference) < 1000 and (plain := _PLAIN.fullmatch(reference)):
            url: str | None = (plain[1] or self._origin) + plain[2]
        else:
            url = urls.resolve(self.base, reference)
        self._resolved[reference] = url
        return url

    def target(self, reference: str) -> str:
        """The reference as it is compared: resolved, and less what differs from visit to visit."""
        if _PROTECTED_EMAIL in reference:
            return f"mailto:{reveal_email(reference.partition('#')[2])}"
        if url := self.resolve(reference):
            route = reference.partition("#")[2] if "#" in reference else ""
            return f"{without_session(url)}#{tidy(route)}" if route[:1] in ("/", "!") else without_session(url)
        if len(reference := tidy(reference)) > 200:
            return f"{reference[:40]}… {hashlib.sha256(reference.encode()).hexdigest()[:16]}"
        return reference

    def followable(self, tree: LexborHTMLParser) -> tuple[str, ...]:
        references = []
        for node in tree.css("a[href], area[href], iframe[src], frame[src], meta[http-equiv=refresh i]"):
            tag = node.tag
            if tag == "meta":
                references.append(refresh_target(node.attrs.get("content") or "") or None)
            else:
                references.append(node.attrs.get("href" if tag in ("a", "area") else "src"))
        wanted = (each for each in dict.fromkeys(references) if each and _PROTECTED_EMAIL not in each)
        return tuple(dict.fromkeys(filter(None, map(self.resolve, wanted))))

    def scripts(self, tree: LexborHTMLParser) -> tuple[str, ...]:
        sources = filter(None, (node.attrs.get("src") for node in tree.css("script[src]")))
        return tuple(dict.fromkeys(filter(None, map(self.resolve, sources))))

    def canonical(self, tree: LexborHTMLParser) -> str | None:
        link = tree.css_first("link[rel~=canonical i][href]")
        return self.resolve(link.attrs.get("href") or "") if link else None


def refresh_target(content: str) -> str:
    found = _REFRESH.match(content)
    return found[1].strip() if found else ""


def reveal_email(code: str) -> str:
    """Cloudflare hides an address by XOR with a byte that it draws for each reply, and puts first."""
    try:
        key, *rest = bytes.fromhex(code)
    except ValueError:
        return ""
    return tidy(bytes(byte ^ key for byte in rest).decode(errors="replace"))
