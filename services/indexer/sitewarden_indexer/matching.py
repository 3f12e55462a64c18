"""Which pages match a query, and how well? BM25 in each field, and more for words that stand together as asked."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import tantivy
from tantivy import Occur, Query

from sitewarden.audience import Audience
from sitewarden.lru import Lru
from sitewarden.search.query import Term
from sitewarden.search.words import spaced
from sitewarden_indexer.fields import ALL, NAMES, SCHEMA, WITH_PHRASES, name_of
from sitewarden_indexer.inflections import inflections
from sitewarden_indexer.passages import needle

WEIGHTS = {ALL: 0.5, "body": 1, "title": 0.4, "headings": 0.3, "terms": 0.4, "stressed": 0.4, "anchors": 0.5}
OTHER_FORM = 0.5
"""The share that another inflection of a word gets."""
TOGETHER = 0.5
"""For all the query's words as a phrase."""
NAMES_QUERY = 1.0
NAMES_WORD = 0.3
"""For a title, heading, term or link text that is exactly the query, or one of its words."""
REMEMBERED_BYTES = 20_000_000

Parts = list[tuple[Occur, Query]]


class Clause(NamedTuple):
    """What one term adds to a query."""

    required: Query
    scoring: Parts
    pages: int
    """At most so many have it."""
    work: int
    """About how many entries of the index it takes to find them."""
    needles: list[bytes]


def _any_of(queries: Sequence[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.boolean_query([(Occur.Should, query) for query in queries])


def _words(field: str, words: Sequence[str], weight: float) -> Query:
    if len(words) > 1:
        return Query.boost_query(Query.phrase_query(SCHEMA, field, list(words)), weight)
    return Query.boost_query(Query.term_query(SCHEMA, field, words[0], "freq"), weight)


def _among(field: str, values: Sequence[str]) -> Query:
    if len(values) == 1:
        return Query.const_score_query(Query.term_query(SCHEMA, field, values[0], "basic"), 0)
    return Query.const_score_query(Query.term_set_query(SCHEMA, field, values), 0)


class Matcher:
    """For one edition of the index."""

    def __init__(self, searcher: tantivy.Searcher) -> None:
        self.searcher = searcher
        self._websites = {int(name) for name, _ in searcher.terms_with_prefix("website", "")}
        self._with_noindex = {int(name) for name, _ in searcher.terms_with_prefix("noindex", "")}
        self._clauses = Lru[Clause](REMEMBERED_BYTES)
        self._filters = Lru[Parts](REMEMBERED_BYTES)

    def within(self, audience: Audience, sites: Sequence[str]) -> Parts:
        if (visible := self._filters.get(audience.name)) is None:
            visible = self._visible(audience.website_ids)
            if foreign := self._with_noindex & audience.foreign_ids:
                visible.append((Occur.MustNot, _among("noindex", [*map(str, foreign)])))
            self._filters.put(audience.name, visible, 20 * len(self._websites))
        return [*visible, (Occur.Must, _among("site", sites))] if sites else visible

    def _visible(self, website_ids: frozenset[int]) -> Parts:
        shown, hidden = self._websites & website_ids, self._websites - website_ids
        if len(shown) <= len(hidden):
            return [(Occur.Must, _among("website", [*map(str, shown)]) if shown else Query.empty_query())]
        return [(Occur.MustNot, _among("website", [*map(str, hidden)]))] if hidden else []

    def clause(self, term: Term) -> Clause:
        if (clause := self._clauses.get(term)) is None:
            clause = self._phrase(words) if len(words := term.words) > 1 else self._word(words[0], term.quoted)
            self._clauses.put(term, clause, 300 * (len(words) + len(clause.scoring)))
        return clause

    def _word(self, word: str, exact: bool) -> Clause:
        count = self.searcher.doc_freq
        forms = {word: 1.0} | dict.fromkeys(
            () if exact else inflections(word, lambda form: count(ALL, form)), OTHER_FORM
        )
        required = _any_of([_words(ALL, [form], WEIGHTS[ALL] * share) for form, share in forms.items()])
        scoring = [
            (Occur.Should, _words(field, [form], weight * share))
            for field, weight in WEIGHTS.items()
            for form, share in forms.items()
            if field != ALL and count(field, form)
        ]
        scoring += self._named(spaced(word).split(), NAMES_WORD)
        pages = sum(count(ALL, form) for form in forms)
        return Clause(required, scoring, pages, 2 * pages, [needle([form]) for form in forms])

    def _named(self, words: list[str], weight: float) -> Parts:
        """BM25 would hold it against a long reference page that it names many other things too."""
        if not (pages := self.searcher.doc_freq(NAMES, name := name_of(words))):
            return []
        named = Query.term_query(SCHEMA, NAMES, name, "basic")
        return [(Occur.Should, Query.const_score_query(named, weight * log(1 + self.searcher.num_docs / pages)))]

    def _phrase(self, words: list[str]) -> Clause:
        pages = min(self.searcher.doc_freq(ALL, word) for word in words)
        scoring = [(Occur.Should, _words(field, words, WEIGHTS[field])) for field in WITH_PHRASES if field != ALL]
        scoring += [(Occur.Should, _words("body", [word], WEIGHTS["body"] / 2)) for word in set(words)]
        required = _words(ALL, words, WEIGHTS[ALL] + WEIGHTS["body"] / 2)
        return Clause(required, scoring, pages, 10 * pages * len(words), [needle(words)])

    def count(self, terms: Sequence[Term], within: Parts) -> int:
        required = [(Occur.Must, self.clause(term).required) for term in terms]
        return count_of(self.searcher.search(Query.boolean_query(required + within), 1))

    def query(self, terms: Sequence[Term], within: Parts) -> Query:
        if not terms:
            return Query.boolean_query([(Occur.Must, Query.all_query()), *within])
        clauses = [self.clause(term) for term in dict.fromkeys(terms)]
        parts = [(Occur.Must, clause.required) for clause in clauses] + within
        for clause in clauses:
            parts += clause.scoring
        words = spaced(" ".join([term.text for term in terms])).split()
        if named := self._named(words, NAMES_QUERY):
            parts += [*named, (Occur.Should, _words(NAMES, [name_of(words)], NAMES_QUERY))]
        if len(terms) > 1:
            parts.append((Occur.Should, _words(ALL, words, TOGETHER)))
        return Query.boolean_query(parts)


def count_of(result: tantivy.SearchResult) -> int:
    return int(result.count)  # type: ignore[attr-defined]
