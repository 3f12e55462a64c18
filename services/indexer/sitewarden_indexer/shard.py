"""How does one shard answer a question?"""

import asyncio
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

from sitewarden.audience import Audience
from sitewarden.lru import Lru
from sitewarden.search.shards import Answer, Ask, Hit
from sitewarden_indexer.folder import Folder
from sitewarden_indexer.matching import Clause, Matcher, count_of
from sitewarden_indexer.passages import Passages, needle
from sitewarden_indexer.register import Card
from sitewarden_indexer.typos import correct

MOST_WORK_INLINE = 200_000
"""About two milliseconds. Less is done on the event loop, since the trip to a thread would double a usual search."""
WORK_OF_A_HIT = 5000
PAGES_BYTES = 48_000_000


@dataclass(frozen=True, slots=True)
class _View:
    """One edition, with what has been read from it."""

    edition: bytes
    matcher: Matcher
    filled: bool
    cards: Lru[Card] = field(default_factory=lambda: Lru(PAGES_BYTES // 4))
    passages: Lru[Passages] = field(default_factory=lambda: Lru(PAGES_BYTES))


class Shard:
    """It follows whichever process writes to its folder. As `Shards`, it is an index of just this one."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._words, self._register = folder.words(), folder.register()
        self._reading = threading.Lock()
        self._view = self._look(folder.edition)

    def close(self) -> None:
        self._register.close()

    @property
    def pages(self) -> int:
        return self._current().matcher.searcher.num_docs

    @property
    def filled(self) -> bool:
        """It has been through the whole crawl database once."""
        return self._current().filled

    def _current(self) -> _View:
        if (edition := self._folder.edition) != self._view.edition:
            self._view = self._look(edition)
        return self._view

    def _look(self, edition: bytes) -> _View:
        self._words.reload()
        with self._reading:
            return _View(edition, Matcher(self._words.searcher()), self._register.progress().followed_until > 0)

    async def edition(self) -> object:
        return self._folder.edition

    async def ask(self, ask: Ask, audience: Audience) -> tuple[list[Answer], bool]:
        view = self._current()
        clauses = [view.matcher.clause(term) for term in ask.query.terms]
        work = sum([clause.work for clause in clauses]) if clauses else view.matcher.searcher.num_docs
        if work + WORK_OF_A_HIT * ask.wanted <= MOST_WORK_INLINE:
            answer = self._find(view, ask, audience, clauses)
        else:
            answer = await asyncio.to_thread(self._find, view, ask, audience, clauses)
        if not answer.total and ask.corrects and clauses:
            within = view.matcher.within(audience, ask.query.sites)
            answer = answer._replace(correction=await asyncio.to_thread(correct, view.matcher, ask.query, within))
        return [answer], not view.filled

    def _find(self, view: _View, ask: Ask, audience: Audience, clauses: list[Clause]) -> Answer:
        matcher, (terms, sites) = view.matcher, ask.query
        query = matcher.query(terms, matcher.within(audience, sites))
        result = matcher.searcher.search(query, ask.wanted, weight_by_field="weight")
        found = result.hits
        numbers = cast(list[int], matcher.searcher.fast_field_values("id", [address for _, address in found]))
        cards, passages = self._cards(view, numbers), self._passages(view, numbers[ask.skipped :] if terms else ())
        whole = needle([term.text for term in terms])
        parts = [clause.needles for clause in sorted(clauses, key=lambda clause: clause.pages)]
        hits = []
        for (score, _), number in zip(found, numbers, strict=True):
            # The register is ahead of the reverse index for a moment when a page goes.
            if card := cards.get(number):
                snippet = (number in passages and passages[number].snippet(whole, parts)) or card.lead
                seniority = card.standing, card.listed_at
                hits.append(
                    Hit(score, card.title or card.url, snippet, card.url, card.website_id, card.digest, seniority)
                )
        return Answer(hits, count_of(result) - len(found) + len(hits))

    def _cards(self, view: _View, numbers: Sequence[int]) -> dict[int, Card]:
        cards = {number: card for number in numbers if (card := view.cards.get(number))}
        if len(cards) < len(numbers):
            with self._reading:
                read = self._register.cards([number for number in numbers if number not in cards])
            for number, card in read.items():
                view.cards.put(number, card, len(card.url) + len(card.title) + len(card.lead))
            cards |= read
        return cards

    def _passages(self, view: _View, numbers: Sequence[int]) -> dict[int, Passages]:
        passages = {number: kept for number in numbers if (kept := view.passages.get(number))}
        if len(passages) < len(numbers):
            with self._reading:
                read = self._register.passages([number for number in numbers if number not in passages])
            for number, packed in read.items():
                passages[number] = Passages(packed)
                view.passages.put(number, passages[number], passages[number].size)
        return passages
