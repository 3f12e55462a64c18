"""Which fields does the reverse index have, and what goes into each?"""

from collections import Counter
from collections.abc import Iterable
from math import log2
from pathlib import Path
from urllib.parse import unquote

import tantivy

from sitewarden.search.query import sites_of
from sitewarden.search.words import MAX_WORD_BYTES, indexed, words_of
from sitewarden_indexer.content import Outline
from sitewarden_indexer.inflections import singular
from sitewarden_indexer.passages import Passages
from sitewarden_indexer.register import Entry

ALL = "all"
"""Every word that finds the page. The other fields only add to its score."""
WITH_PHRASES = (ALL, "title", "headings", "terms", "anchors")
WITHOUT_PHRASES = ("body", "stressed")
NAMES = "names"
"""Each title, heading, term and link text as a whole."""

MAX_ANCHOR_TEXTS = 1000
MAX_NAME_WORDS = 8
RANK_GAIN = 1.035
"""A page's score is multiplied by this each time that its link rank doubles."""
LENGTH_GAIN = 1.06
"""And by this each time that its text doubles, since tantivy's BM25 is too hard on a long page and cannot be set."""
SHORT_TEXT = 500
MAX_DOUBLINGS = 8


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_float_field("weight", fast=True)
    for name in ("website", "noindex", "site", NAMES):
        builder.add_text_field(name, tokenizer_name="raw", index_option="freq" if name == NAMES else "basic")
    for name in (*WITH_PHRASES, *WITHOUT_PHRASES):
        builder.add_text_field(
            name, tokenizer_name="words", index_option="position" if name in WITH_PHRASES else "freq"
        )
    return builder.build()


SCHEMA = _schema()


def open_index(path: Path, *, create: bool = False) -> tantivy.Index:
    if create:
        path.mkdir()
    elif not tantivy.Index.exists(str(path)):
        raise FileNotFoundError(f"{path} holds no index")
    index = tantivy.Index(SCHEMA, str(path))
    index.config_reader("manual")
    words = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    index.register_tokenizer("words", words.filter(tantivy.Filter.remove_long(MAX_WORD_BYTES)).build())
    return index


def rank_step(rank: float) -> int:
    """In whole doublings, so that the small moves which any new link causes rewrite few pages."""
    return max(-MAX_DOUBLINGS, min(MAX_DOUBLINGS, round(log2(max(rank, 1e-9)))))


def name_of(words: Iterable[str]) -> str:
    """The order of the words does not count, nor do plurals or a section's number."""
    return " ".join(sorted({singular(word) for word in words if not word.isdigit()}))


def _names(lines: Iterable[str]) -> list[str]:
    return [name for words in map(words_of, lines) if len(words) <= MAX_NAME_WORDS and (name := name_of(words))]


def _damped(anchors: list[str]) -> list[str]:
    """A text counts once more each time that the number of pages which use it doubles."""
    common = Counter(anchors).most_common(MAX_ANCHOR_TEXTS)
    return [text for text, count in common for _ in range(count.bit_length())]


def document(number: int, entry: Entry) -> tantivy.Document:
    content, outline, anchors = entry.content, Outline.unpack(entry.content.outline), _damped(entry.anchors)
    words = {name: indexed(text) for name, text in outline._asdict().items()}
    words |= {"title": indexed(content.title), "anchors": indexed("\n".join(anchors))}
    path = unquote(entry.url.split("/", 3)[3].partition("?")[0]).rsplit(".", 1)[0]
    text = indexed(f"{Passages(content.passages).text()}\n{content.lead}\n{path}")
    words[ALL] = "\n".join([words["title"], text, words["anchors"]])
    made = tantivy.Document()
    made.add_integer("id", number)
    length = min(log2(1 + len(outline.body) / SHORT_TEXT), MAX_DOUBLINGS)
    # tantivy multiplies the score by log2(2 + weight).
    made.add_float("weight", 2 ** (RANK_GAIN ** (entry.rank + MAX_DOUBLINGS) * LENGTH_GAIN**length) - 2)
    made.add_text("website", str(entry.website_id))
    if content.noindex:
        made.add_text("noindex", str(entry.website_id))
    for site in sites_of(entry.url):
        made.add_text("site", site)
    labels = f"{content.title}\n{outline.headings}\n{outline.terms}".split("\n")
    for name in _names([*labels, *anchors]):
        made.add_text(NAMES, name)
    for field, text in words.items():
        made.add_text(field, text)
    return made
