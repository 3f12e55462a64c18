"""Where do a page's links, images and scripts point?"""

import hashlib
import re

from selectolax.lexbor import LexborNode

from sitewarden import urls
from sitewarden.detect.addresses import UNKNOWN_SITE, without_session
from sitewarden.detect.document import tidy
from sitewarden.detect.markup.survey import Survey
from sitewarden.detect.recall import recalled

_REFRESH = re.compile(r"\s*[\d.]*\s*[;,]?\s*(?:url\s*=\s*)?['\"]?([^'\"]*)", re.IGNORECASE)
# What the URL standard leaves as it is, which is most links, and so need not be parsed.
_PLAIN = re.compile(
    r"(?:(https?://(?:(?!xn--)[a-z0-9][a-z0-9-]*+\.)++(?!xn--)[a-z][a-z0-9-]*+)?/|(?![^/?#]*:)(?=[\w.~-])((?:\.\./)*+))"
    r"((?:[\w~-][\w.~%,:;=+-]*+/?)*+(?:\?[\w.~%,:;=&+/-]++)?)(?:#.*)?",
    re.ASCII,
)
_MAX_PLAIN = 1000
_CANONICAL = re.compile(r"(?<![^ \t\n\f\r])canonical(?![^ \t\n\f\r])", re.IGNORECASE | re.ASCII)
_PROTECTED_EMAIL = "/cdn-cgi/l/email-protection"


class Targets:
    """Resolves the references of one page, each of them once."""

    def __init__(self, survey: Survey, url: str) -> None:
        self.page = url or f"{UNKNOWN_SITE}/"
        self._survey = survey
        base = next((node.attrs["href"] or "" for node in survey.tagged["base"] if "href" in node.attrs), None)
        self.base = (base is not None and urls.resolve(self.page, base)) or self.page
        here = urls.resolve(self.base, "")
        self._origin = urls.origin_of(here or urls.resolve(self.base, "/") or f"{UNKNOWN_SITE}/")
        self._path = here[len(self._origin) :].partition("?")[0] if here and len(here) < _MAX_PLAIN else None
        self._resolved: dict[str, str | None] = {"": here, "#": here}

    def resolve(self, reference: str) -> str | None:
        if reference in self._resolved:
            return self._resolved[reference]
        plain = _PLAIN.fullmatch(reference) if len(reference) < _MAX_PLAIN else None
        if plain and plain[2] is None:
            url: str | None = f"{plain[1] or self._origin}/{plain[3]}"
        elif plain and self._path:
            url = f"{self._origin}{self._path.rsplit('/', len(plain[2]) // 3 + 1)[0]}/{plain[3]}"
        elif reference.startswith(("https://", "http://")):
            url = _resolve_absolute(reference)
        else:
            url = urls.resolve(self.base, reference)
        self._resolved[reference] = url
        return url

    def target(self, reference: str) -> str:
        """The reference as it is compared: resolved, and less what differs from visit to visit."""
        if _PROTECTED_EMAIL in reference:
            return f"mailto:{reveal_email(reference.partition('#')[2])}"
        if url := self.web_target(reference):
            return url
        if len(reference := tidy(reference)) > 200:
            return f"{reference[:40]}… {hashlib.sha256(reference.encode()).hexdigest()[:16]}"
        return reference

    def web_target(self, reference: str) -> str | None:
        """The target, if it is on the web. Its fragment counts only where it is an application's route."""
        if _PROTECTED_EMAIL in reference or not (url := self.resolve(reference)):
            return None
        route = reference.partition("#")[2] if "#" in reference else ""
        return f"{without_session(url)}#{tidy(route)}" if route[:1] in ("/", "!") else without_session(url)

    def followable(self) -> tuple[str, ...]:
        references = [each if isinstance(each, str) else _loaded_by(each) for each in self._survey.found]
        wanted = [each for each in dict.fromkeys(references) if each and _PROTECTED_EMAIL not in each]
        return tuple(dict.fromkeys(filter(None, map(self.resolve, wanted))))

    def scripts(self) -> tuple[str, ...]:
        sources = filter(None, [node.attrs.get("src") for node in self._survey.tagged["script"]])
        return tuple(dict.fromkeys(filter(None, map(self.resolve, sources))))

    def canonical(self) -> str | None:
        for link in self._survey.tagged["link"]:
            if _CANONICAL.search(link.attrs.get("rel") or "") and "href" in link.attrs:
                return self.resolve(link.attrs["href"] or "")
        return None


@recalled
def _resolve_absolute(reference: str) -> str | None:
    return urls.resolve(f"{UNKNOWN_SITE}/", reference)


def _loaded_by(node: LexborNode) -> str | None:
    tag = node.tag
    if tag == "meta" and (node.attrs.get("http-equiv") or "").lower() == "refresh":
        return refresh_target(node.attrs.get("content") or "")
    return node.attrs.get("src") if tag in ("iframe", "frame") else None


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
