"""Content types that other packages add. An entry point is named for what it reads, and imported only for that."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from sitewarden.detect.document import Block, Document, tidy
from sitewarden.detect.formats.body import Body
from sitewarden.detect.formats.limits import MAX_ITEMS, check_limit, collect
from sitewarden.detect.model import Rules, Unreadable
from sitewarden.formats import Item, Reader
from sitewarden.urls import normalise, resolve

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "sitewarden.formats"


def read_by_plugin(body: Body, rules: Rules) -> Document | None:
    installed = _installed()
    suffix = "." + body.url.partition("?")[0].rpartition(".")[2]
    if not (points := installed.get(body.media_type) or installed.get(suffix.lower())):
        return None
    point, *rivals = points
    if rivals:
        raise Unreadable(f"the plug-ins {' and '.join(sorted(map(_name, points)))} each read {point.name}; keep one")
    try:
        reader: Reader = point.load()
        items = reader(body)
        return None if items is None else _document(items, body.url)
    except Unreadable:
        raise
    except (Exception, SystemExit) as error:
        cause = tidy(f"{type(error).__name__}: {error}"[:300])
        raise Unreadable(f"the plug-in {_name(point)} failed on {point.name}: {cause}") from None


@cache
def _installed() -> "dict[str, list[EntryPoint]]":
    # Looking through all installed packages takes a while, and HTML never comes here.
    from importlib.metadata import entry_points

    found: dict[str, list[EntryPoint]] = {}
    for point in entry_points(group=GROUP):
        found.setdefault(point.name.lower(), []).append(point)
    return found


def _name(point: "EntryPoint") -> str:
    return point.dist.name if point.dist else point.value


def _document(items: Iterable[Item], url: str) -> Document:
    links: dict[str, None] = {}

    def blocks() -> Iterator[Block]:
        for count, item in enumerate(items, 1):
            check_limit(count, MAX_ITEMS, "items")
            if not isinstance(item, Item) or isinstance(item.links, str):
                raise TypeError("a reader must give `Item`s, whose links are a tuple")
            targets = [target for link in item.links if (target := resolve(url or link, link))]
            links.update(dict.fromkeys(targets))
            if text := tidy(item.text):
                yield Block(text, key=tidy(item.key), links=tuple(map(normalise, targets)))

    found = collect(blocks())
    uses = Counter(block.key for block in found)
    unique = tuple(block._replace(key="") if block.key and uses[block.key] > 1 else block for block in found)
    return Document("text", unique, links=tuple(links))
