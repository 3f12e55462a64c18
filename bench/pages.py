"""Which pages are served? Debian's Python manual, and a generated site without end."""

import re
from functools import cache
from urllib.parse import urljoin, urlsplit

from bench.options import ROOT, Failed

MANUAL = ROOT / ".cache/python3.11-doc/usr/share/doc/python3.11/html"
START = "/index.html"
LINKS_OF_A_HUB = 1000

_ANCHOR = re.compile(r'(<a\s[^>]*?href=")([^"#][^"]*)"')


@cache
def manual() -> dict[str, str]:
    """By path, the pages that links lead to from START. A link to any other file of the site is made to go nowhere."""
    if not MANUAL.is_dir():
        raise Failed("Debian's python3.11-doc is not unpacked; `make bench` does that")
    files = {f"/{file.relative_to(MANUAL)}": file for file in MANUAL.rglob("*.html")}
    found, pages = [START], {}
    join = cache(urljoin)

    def follow(anchor: re.Match[str]) -> str:
        target = urlsplit(join(folder, anchor[2].partition("#")[0]))
        if target.scheme or target.netloc:
            return anchor[0]
        if target.query or target.path not in files:
            return f'{anchor[1]}#"'
        if target.path not in pages:
            pages[target.path] = ""
            found.append(target.path)
        return anchor[0]

    pages[START] = ""
    for path in found:
        folder = path.rpartition("/")[0] + "/"
        pages[path] = _ANCHOR.sub(follow, files[path].read_text())
    return dict(sorted(pages.items()))


def endless(path: str, hubs: int) -> str:
    """The start page links to hubs, and each hub to many pages. Those link to two more, so a frontier never shrinks."""
    name = "" if path == START else path.removeprefix("/catalogue/")
    count = hubs if not name else 2 if "-" in name else LINKS_OF_A_HUB
    names = (f"{name}-{number:x}" if name else f"shelf{number:x}" for number in range(count))
    links = "".join(f'<li><a href="/catalogue/{child}">Item {child}</a></li>\n' for child in names)
    return f"<!doctype html><html><head><title>Items {name}</title></head><body><ul>{links}</ul></body></html>"
