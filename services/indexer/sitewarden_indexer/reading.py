"""What of a stored page is searched? Its title, headings, defined terms and text, and what its links say of others."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

from sitewarden import directives
from sitewarden.crawldb.records import Reply
from sitewarden.detect import Capture, Rules
from sitewarden.detect.document import Block, tidy
from sitewarden.detect.markup import parse
from sitewarden.detect.markup.survey import Survey
from sitewarden.detect.markup.targets import Targets
from sitewarden.detect.reading import read
from sitewarden.mining.content import main_blocks, shown_blocks
from sitewarden.page_keys import page_key
from sitewarden.runtime.logs import describe
from sitewarden.stored import restore
from sitewarden_indexer.content import Content, Outline
from sitewarden_indexer.passages import Passages, shortened

MAX_TEXT = 1_000_000
MAX_TITLE = 200
MAX_NAME = 100
MAX_ELEMENTS = 5000
"""Of each kind."""
LINK_LIST_SHARE = 0.6
"""A block with so much of its text in links is a signpost, and says little of the page that it is on."""
SHORTEST_PROSE = 80

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "caption", "summary"})
_TERM = re.compile(r"[\w ./:*-]*")


@dataclass(frozen=True, slots=True)
class Source:
    reply: Reply
    compressed: bytes
    sessions: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Reading:
    content: Content
    anchors: dict[str, str] = field(default_factory=dict)
    """By the key of each page that its content links to, a line for each text of those links."""
    fault: str | None = None


@dataclass(frozen=True, slots=True)
class _Markup:
    """What the detector's document leaves out."""

    description: str = ""
    ids: Sequence[str] = ()
    stressed: Sequence[str] = ()
    link_texts: dict[str, set[str]] = field(default_factory=dict)
    noindex: bool = False


def read_pages(sources: Sequence[Source]) -> list[Reading]:
    readings = []
    for source in sources:
        try:
            readings.append(_read(restore(source.reply, source.compressed), source.sessions))
        except Exception as error:
            readings.append(unread(source, describe(error)))
    return readings


def unread(source: Source, fault: str) -> Reading:
    """It can still be found by its address and by the links to it."""
    noindex = "noindex" in directives.in_headers(source.reply.headers)
    return Reading(Content("", "", source.reply.body_digest, Outline().pack(), Passages.pack([]), noindex), fault=fault)


def _read(capture: Capture, sessions: tuple[str, ...]) -> Reading:
    document = read(capture, Rules())
    markup = _markup(capture) if document.kind == "html" else _Markup()
    main = _fitting(main_blocks(document), MAX_TEXT)
    anchors: defaultdict[str, set[str]] = defaultdict(set)
    own = []
    for block in main:
        texts = [(link, t) for link in block.links for t in markup.link_texts.get(link, ()) if t in block.text]
        for link, text in texts:
            anchors[page_key(link, sessions)].add(text)
        if block.tag in _HEADINGS or sum(len(text) for _, text in set(texts)) < LINK_LIST_SHARE * len(block.text):
            own.append(block)
    lines = [block.text for block in own]
    hidden = (block for block in document.blocks if block.hidden and block.tag != "img")
    said = set(lines)
    rest = _fitting([block for block in (*shown_blocks(document), *hidden) if block.text not in said], MAX_TEXT // 4)

    headings = [block.text for block in own if block.tag in _HEADINGS]
    named = next((block.text for block in document.blocks if block.region == "title"), "")
    title = shortened(named or next(iter(headings), ""), MAX_TITLE)
    outline = Outline(*map("\n".join, (headings, [*_terms(own), *markup.ids], markup.stressed, lines)))
    telling = "\n".join([title, *(block.text for block in main)]).encode() if main else capture.body
    content = Content(
        title=title,
        lead=shortened(markup.description or _opening([block.text for block in own or main])),
        digest=blake2b(telling, digest_size=16).hexdigest(),
        outline=outline.pack(),
        passages=Passages.pack(lines, [block.text for block in rest]),
        noindex=markup.noindex or "noindex" in directives.in_headers(capture.headers),
    )
    return Reading(content, {key: "\n".join(sorted(texts)) for key, texts in anchors.items()})


def _fitting(blocks: list[Block], room: int) -> list[Block]:
    for count, block in enumerate(blocks):
        if (room := room - len(block.text)) < 0:
            return [*blocks[:count], block._replace(text=block.text[:room])]
    return blocks


def _terms(blocks: Iterable[Block]) -> Iterable[str]:
    """What a list of definitions or a table's rows are about, without any arguments."""
    for block in blocks:
        if block.tag in ("dt", "tr") and (term := _TERM.match(block.text, 0, MAX_NAME)):
            yield term[0]


def _opening(lines: list[str]) -> str:
    first = next((number for number, line in enumerate(lines) if len(line) >= SHORTEST_PROSE), 0)
    return " ".join(lines[first : first + 20])


def _markup(capture: Capture) -> _Markup:
    tree = parse(capture)
    targets = Targets(Survey(tree), capture.url)
    link_texts: defaultdict[str, set[str]] = defaultdict(set)
    for link in tree.css('a[href]:not([href^="#"])')[:MAX_ELEMENTS]:
        target = targets.web_target((link.attrs["href"] or "").strip())
        if target and 0 < len(text := tidy(link.text())) <= MAX_NAME:
            link_texts[target].add(text)
    description = tree.css_first('meta[name="description" i]')
    orders = tree.css(", ".join(f'meta[name="{name}" i]' for name in directives.META_NAMES))
    return _Markup(
        tidy(description.attrs.get("content") or "") if description else "",
        [(node.id or "")[:MAX_NAME] for node in tree.css("body [id]")[:MAX_ELEMENTS]],
        [text for node in tree.css("dfn, em, strong, b")[:MAX_ELEMENTS] if len(text := tidy(node.text())) <= MAX_NAME],
        link_texts,
        any("noindex" in directives.in_meta(order.attrs.get("content") or "") for order in orders),
    )
