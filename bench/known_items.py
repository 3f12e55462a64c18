"""Which queries have a known answer? The entries of a manual's own index, with the pages that each points to."""

import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from zlib import crc32

from selectolax.lexbor import LexborHTMLParser, LexborNode

from bench.options import ROOT

SHORTEST_MISTYPED = 5

Entry = tuple[str, str, list[str]]
"""A headword, its subentry, and the links of that."""

# Sphinx writes these round a name itself, and nobody would type them.
_SPHINX_WORDS = re.compile(
    r"(?<=\()(?:in module|class in|built-in \w+|C \w+)|(?:(?:class |static )?method|attribute|property)(?=\))"
    r"|command line option|^Python Enhancement Proposals|#[\w-]+$"
)


def _own_text(node: LexborNode) -> str:
    return node.text(deep=False).strip(", \n")


def _sphinx_entries(folder: Path) -> Iterator[Entry]:
    def read(item: LexborNode) -> tuple[str, list[str]]:
        links = [child for child in item.iter() if child.tag == "a"]
        return links[0].text() if links else _own_text(item), [link.attrs["href"] or "" for link in links]

    for item in LexborHTMLParser((folder / "genindex-all.html").read_text()).css("table.indextable td > ul > li"):
        head, links = read(item)
        yield head, "", links
        # The first use of a name stands in its headword, and the others below it.
        yield from ((re.sub(r" \(.*", "", head), *read(sub)) for sub in item.css("li") if sub != item)


def _docbook_entries(folder: Path) -> Iterator[Entry]:
    head = ""
    for term in LexborHTMLParser((folder / "bookindex.html").read_text()).css(".indexdiv dt"):
        text, links = _own_text(term), [link.attrs["href"] or "" for link in term.css("a.indexterm")]
        if term.parent and term.parent.parent and term.parent.parent.tag == "dd":
            yield head, text, links
        else:
            yield (head := text.partition("(see")[0]), "", links


@dataclass(frozen=True)
class Item:
    query: str
    pages: frozenset[str]
    """Paths within the manual. Any of them is right."""

    @property
    def mistyped(self) -> str | None:
        """With a letter dropped, added or replaced, or two swapped, anywhere in one word. None if all are short."""
        draw = random.Random(self.query)
        if not (words := list(re.finditer(rf"[a-zA-Z]{{{SHORTEST_MISTYPED},}}", self.query))):
            return None
        word = draw.choice(words)
        while True:
            at, letter, text = draw.randrange(len(word[0])), draw.choice(ascii_lowercase), word[0]
            rest = draw.choice(
                [text[at + 1 :], letter + text[at:], letter + text[at + 1 :], text[at : at + 2][::-1] + text[at + 2 :]]
            )
            if (slip := text[:at] + rest).lower() != text.lower():
                return self.query[: word.start()] + slip + self.query[word.end() :]


@dataclass(frozen=True)
class Manual:
    package: str
    inside: str
    index_pages: str
    """They are not crawled, since their links would give each answer away."""
    entries: Callable[[Path], Iterator[Entry]]

    @property
    def folder(self) -> Path:
        if not (unpacked := ROOT / ".cache" / self.package).is_dir():
            subprocess.run(["sh", ROOT / "tools/unpack-deb.sh", self.package, unpacked], check=True)
        return unpacked / self.inside

    def pages(self) -> list[str]:
        paths = (str(file.relative_to(self.folder)) for file in self.folder.rglob("*.html"))
        return sorted(path for path in paths if not re.match(self.index_pages, path))

    def items(self, *, for_tuning: bool) -> list[Item]:
        """A third of the headwords are for tuning the ranking, and figures are reported on the others."""
        pages, answers = set(self.pages()), defaultdict[str, set[str]](set)
        for head, sub, links in self.entries(self.folder):
            query = " ".join(re.sub(r'[(),"]', " ", _SPHINX_WORDS.sub("", f"{head} {sub}")).split())
            if (words := re.findall(r"\w*[a-z]\w*", query.lower())) and (
                crc32(words[0].encode()) % 3 == 0
            ) == for_tuning:
                answers[query] |= pages & {link.partition("#")[0] for link in links}
        return [Item(query, frozenset(found)) for query, found in sorted(answers.items()) if found]


MANUALS = [
    Manual("python3.11-doc", "usr/share/doc/python3.11/html", "genindex|py-modindex", _sphinx_entries),
    Manual("postgresql-doc-15", "usr/share/doc/postgresql-doc-15/html", "bookindex", _docbook_entries),
]
