"""What was meant by a query that finds nothing? Only pages that the asker may see have a say in that."""

from collections.abc import Iterator
from math import log
from string import ascii_lowercase
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from sitewarden.search.query import Query, Term
from sitewarden.search.shards import Correction
from sitewarden.search.words import is_unspaced, spaced
from sitewarden_indexer.fields import ALL
from sitewarden_indexer.matching import Matcher, Parts

SHORTEST = 4
SHORTEST_FOR_TWO_EDITS = 9
LONGEST = 40
MAX_TERMS = 12
MAX_TRIES = 30
COMMONER = 5
"""A word that exists is taken for a slip only if a word one edit away is on so many times the pages."""
TAKING_APART = 1.5
LEAVING_OUT = 2.5
"""Each counts as so many edits."""
TERMS_TO_LEAVE_ONE_OUT = 4

_HEAD = 3
_OTHER_ALPHABETS = ("абвгдежзиклмнопрстуфхцчшщъыьэюяієґ", "αβγδεζηθικλμνξοπρστυφχψω")


class _Choice(NamedTuple):
    edits: float
    pages: int
    terms: tuple[Term, ...]


class _Try(NamedTuple):
    edits: float
    rarity: float
    left_out: int
    terms: tuple[Term, ...]


def correct(matcher: Matcher, query: Query, within: Parts) -> Correction | None:
    """Of the queries with the fewest edits that find something, the one with the best hit."""
    if len(query.terms) > MAX_TERMS:
        return None
    spare, tries = len(query.terms) // TERMS_TO_LEAVE_ONE_OUT, [_Try(0, 0, 0, ())]
    for term in query.terms:
        choices = [*_choices(matcher, term, within)]
        longer = [
            _Try(t.edits + c.edits, t.rarity - log(c.pages), t.left_out, t.terms + c.terms)
            for t in tries
            for c in choices
        ]
        if not term.quoted:
            longer += [
                t._replace(edits=t.edits + LEAVING_OUT, left_out=t.left_out + 1) for t in tries if t.left_out < spare
            ]
        if not (tries := sorted(longer)[:MAX_TRIES]):
            return None
    found: list[Correction] = []
    for edits, _, _, terms in tries:
        if found and edits > found[0].edits:
            break
        if edits and (hits := matcher.searcher.search(matcher.query(terms, within), 1).hits):
            found.append(Correction(edits, -hits[0][0], query._replace(terms=terms)))
    return min(found, default=None)


def _choices(matcher: Matcher, term: Term, within: Parts) -> Iterator[_Choice]:
    pages, word = matcher.count([term], within), term.text
    if pages:
        yield _Choice(0, pages, (term,))
    if term.quoted or len(word) > LONGEST:
        return
    if is_unspaced(word):
        if not pages and (pieces := _pieces(matcher, word, within)):
            yield _Choice(TAKING_APART, 1, pieces)
        return
    if "_" in word and not pages:
        yield _Choice(TAKING_APART, 1, (Term(" ".join(spaced(word).split()), quoted=True),))
    for other, edits in _neighbours(matcher, word).items():
        if pages and edits > 1:
            continue
        if (theirs := matcher.count([Term(other, quoted=True)], within)) > COMMONER * pages:
            yield _Choice(edits, theirs, (Term(other),))


def _neighbours(matcher: Matcher, word: str) -> dict[str, int]:
    """With their distances. Slips in the first letters are tried one by one, and the rest found by those letters."""
    if len(word) < SHORTEST:
        # So short a word has too many neighbours, but few with its very letters.
        swaps = (word[1::-1] + word[2:], word[0] + word[:0:-1]) if len(word) == _HEAD and word.isalpha() else ()
        return {swap: 1 for swap in swaps if swap != word}
    alphabet = next((letters for letters in _OTHER_ALPHABETS if word[0] in letters), f"{ascii_lowercase}_")
    slips = set()
    for at in range(_HEAD):
        head, tail = word[:at], word[at:]
        slips |= {head + tail[1:], head + tail[1] + tail[0] + tail[2:]}
        slips |= {head + letter + rest for letter in alphabet for rest in (tail, tail[1:])}
    near = {slip: 1 for slip in slips if matcher.searcher.doc_freq(ALL, slip)}
    alike = [other for other, _ in matcher.searcher.terms_with_prefix(ALL, word[:_HEAD])]
    most = 2 if len(word) >= SHORTEST_FOR_TWO_EDITS else 1
    for other, edits, _ in process.extract(word, alike, scorer=OSA.distance, score_cutoff=most, limit=None):
        near[other] = edits
    # Another number is another thing.
    return {other: edits for other, edits in near.items() if other != word and _digits(other) == _digits(word)}


def _digits(word: str) -> list[str]:
    return [character for character in word if character.isdigit()]


def _pieces(matcher: Matcher, run: str, within: Parts) -> tuple[Term, ...]:
    """The longest pieces that pages have, unless most are single characters, which any long page has."""
    pieces: list[Term] = []
    while run:
        length = 1
        while length < len(run) and matcher.count([Term(run[: length + 1])], within):
            length += 1
        pieces.append(Term(run[:length]))
        run = run[length:]
    return tuple(pieces) if 2 * sum(len(piece.text) == 1 for piece in pieces) <= len(pieces) else ()
